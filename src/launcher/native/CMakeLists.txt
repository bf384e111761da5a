# What the stub loads in native mode.
add_library(vmpi_engine MODULE native.cpp progress_thread.cpp seat.cpp)
target_link_libraries(vmpi_engine PRIVATE vmpi_job)
target_link_options(vmpi_engine PRIVATE LINKER:--no-undefined,--as-needed,--exclude-libs,ALL)
set_target_properties(vmpi_engine PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${VMPI_LIB_DIR}/vmpi)
install(TARGETS vmpi_engine DESTINATION lib/vmpi)

configure_file(leaks.supp ${VMPI_LIB_DIR}/vmpi/leaks.supp COPYONLY)
install(FILES leaks.supp DESTINATION lib/vmpi)
