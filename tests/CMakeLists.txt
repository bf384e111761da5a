add_subdirectory(unit)
add_subdirectory(abi)
add_subdirectory(launcher)
add_subdirectory(mpi)
