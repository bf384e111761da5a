# Builds program.c with MPICH's mpicc_abi, and runs it on vmpi.
set(ENV{MPICH_CC} ${CC})
execute_process(COMMAND_ERROR_IS_FATAL ANY
  COMMAND ${MPICH}/bin/mpicc_abi ${CMAKE_CURRENT_LIST_DIR}/program.c -o foreign)
# Had the program found MPICH's library instead of ours, each rank would be a world of one.
execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${BIN}/vmpirun -n 5 ./foreign
                OUTPUT_VARIABLE output)
if(NOT output STREQUAL "5 of 5 ranks agree\n")
  message(FATAL_ERROR "Unexpected output: ${output}")
endif()
