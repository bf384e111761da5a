# Compiles a use of mpi.h, and vmpi.h, in each dialect of C and C++, with warnings as errors.
set(flags -pedantic -Wall -Wextra -Werror -O2 -c -o /dev/null -I${INCLUDE} -include vmpi.h
          ${CMAKE_CURRENT_LIST_DIR}/program.c)
foreach(standard c89 c99 c11 c2x)
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${CC} -std=${standard} -Wstrict-prototypes ${flags})
endforeach()
foreach(standard c++98 c++11 c++17 c++20)
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${CXX} -std=${standard} -x c++ ${flags})
endforeach()
