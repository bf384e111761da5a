add_executable(vmpirun descendants.cpp executable.cpp handover.cpp keeper.cpp main.cpp
  native_watch.cpp plan.cpp pmi_service.cpp supervisor.cpp)
target_link_libraries(vmpirun PRIVATE vmpi_job vmpi_image PkgConfig::libelf)
# Loading libstdc++ would take longer than all else that vmpirun does.
target_link_options(vmpirun PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
set_target_properties(vmpirun PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${VMPI_BIN_DIR})
add_dependencies(vmpirun vmpi-host)
install(TARGETS vmpirun DESTINATION bin)
vmpi_aliases(vmpirun mpirun mpiexec)
