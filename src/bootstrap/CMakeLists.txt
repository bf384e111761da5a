# libpmix is opened at run time, and only under a launcher that speaks it.
vmpi_folder(bootstrap DEPENDS vmpi_transport)
target_include_directories(vmpi_bootstrap SYSTEM PRIVATE ${pmix_INCLUDE_DIRS})
