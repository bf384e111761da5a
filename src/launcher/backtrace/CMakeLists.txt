# A module, so that only a job that crashes pays for loading elfutils.
add_library(vmpi_backtrace MODULE backtrace.cpp)
target_link_libraries(vmpi_backtrace PRIVATE vmpi_support PkgConfig::libdw)
set_target_properties(vmpi_backtrace PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${VMPI_LIB_DIR}/vmpi)
install(TARGETS vmpi_backtrace DESTINATION lib/vmpi)
