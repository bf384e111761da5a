function(vmpi_wrapper name language variable compiler)
  configure_file(wrapper.sh.in ${VMPI_BIN_DIR}/${name} @ONLY)
  install(PROGRAMS ${VMPI_BIN_DIR}/${name} DESTINATION bin)
  vmpi_aliases(${name} ${ARGN})
endfunction()

vmpi_wrapper(vmpicc C VMPI_CC gcc mpicc)
vmpi_wrapper(vmpicxx C++ VMPI_CXX g++ mpicxx mpic++)
vmpi_wrapper(vmpifort Fortran VMPI_FC gfortran mpifort mpif90)
