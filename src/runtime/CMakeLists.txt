vmpi_folder(runtime DEPENDS vmpi_support Boost::context PkgConfig::hwloc Threads::Threads)
