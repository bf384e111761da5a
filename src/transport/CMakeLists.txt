# libfabric is opened at run time, and only by jobs of several processes.
vmpi_folder(transport DEPENDS vmpi_runtime ${CMAKE_DL_LIBS})
target_include_directories(vmpi_transport SYSTEM PUBLIC ${libfabric_INCLUDE_DIRS})
