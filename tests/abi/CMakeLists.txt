set(VMPI_MPICH_ABI_PREFIX "$ENV{VMPI_MPICH_ABI_PREFIX}" CACHE PATH
    "An MPICH 5 with mpi_abi.h and mpicc_abi, to check the binary interface against")

function(abi_test name)
  add_test(NAME abi/${name} COMMAND ${ARGN})
  set_tests_properties(abi/${name} PROPERTIES TIMEOUT 60 LABELS abi SKIP_REGULAR_EXPRESSION "^Skipped")
endfunction()

function(abi_script name)
  abi_test(${name} ${CMAKE_COMMAND} -DCC=${CMAKE_C_COMPILER} -DCXX=${CMAKE_CXX_COMPILER}
           -DINCLUDE=${VMPI_INCLUDE_DIR} -DBIN=${VMPI_BIN_DIR} -DMPICH=${VMPI_MPICH_ABI_PREFIX}
           -P ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cmake)
endfunction()

add_executable(stub_test stub_test.cpp)
target_link_libraries(stub_test PRIVATE vmpi_doctest_main vmpi_stub_static)
target_link_options(stub_test PRIVATE LINKER:--wrap=getauxval)
abi_test(stub stub_test)

abi_script(dialects)

# If this fails, build the target update_mpi_support.
abi_test(support_page_is_current
         diff ${PROJECT_SOURCE_DIR}/docs/mpi-support.md ${VMPI_GENERATED_DIR}/mpi-support.md)

foreach(name compare_headers run_foreign_program)
  if(VMPI_MPICH_ABI_PREFIX)
    abi_script(${name})
  else()
    abi_test(${name} ${CMAKE_COMMAND} -E echo "Skipped: VMPI_MPICH_ABI_PREFIX names no MPICH 5")
  endif()
endforeach()
