# Compiles one program against our mpi.h and against MPICH's mpi_abi.h, and compares what it prints:
# the value and type of each constant, and each type and prototype, that MPICH's header declares.
file(READ ${MPICH}/include/mpi_abi.h reference)
set(checks "")

function(check_each macro pattern)
  string(REGEX MATCHALL "${pattern}" matches "${reference}")
  foreach(match ${matches})
    string(REGEX REPLACE "${pattern}" "\\1" name "${match}")
    # These three are only the header's own scaffolding.
    if(NOT name MATCHES "^MPI_ABI_(Aint|Offset|Count)$")
      string(APPEND checks "${macro}(${name});\n")
    endif()
  endforeach()
  if(NOT matches)
    message(FATAL_ERROR "Nothing in mpi_abi.h matches ${pattern}")
  endif()
  set(checks "${checks}" PARENT_SCOPE)
endfunction()

string(REPLACE ";" "@" reference "${reference}")
check_each(CONSTANT "#define (MPI_[A-Za-z0-9_]+) ")
check_each(CONSTANT "\n +(MPI_[A-Z0-9_]+) += ")
check_each(TYPE "\ntypedef MPI_ABI_[A-Za-z]+ (MPI_[A-Za-z]+)@")
check_each(TYPE "\ntypedef struct [A-Za-z_]+\\* (MPI_[A-Za-z_]+)@")
check_each(TYPE "\n} (MPI_[A-Za-z_]+)@")
check_each(CALLBACK "\ntypedef [a-z]+ \\((MPI_[A-Za-z_]+)\\)")
check_each(CALLBACK "\ntypedef MPI_[A-Za-z_]+_function (MPI_[A-Za-z_]+)@")
check_each(FUNCTION "\n[A-Za-z_]+ (P?MPI_[A-Za-z0-9_]+)\\(")
file(WRITE checks.inc "${checks}")

function(describe name header)
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${CXX} -std=c++17 -I. -include ${header}
                  -x c++ ${CMAKE_CURRENT_LIST_DIR}/describe_header.cpp.in -o ${name})
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ./${name} OUTPUT_FILE ${name}.txt)
endfunction()

describe(ours ${INCLUDE}/mpi.h)
describe(theirs ${MPICH}/include/mpi_abi.h)
execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND diff ours.txt theirs.txt)
file(STRINGS ours.txt lines)
list(LENGTH lines count)
message("${count} declarations agree")
