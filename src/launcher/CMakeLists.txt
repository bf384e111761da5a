find_package(CLI11 REQUIRED)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)

# vmpi_aliases(NAME ALIASES...): other names for bin/NAME.
function(vmpi_aliases name)
  file(MAKE_DIRECTORY ${VMPI_BIN_DIR})
  foreach(alias ${ARGN})
    file(CREATE_LINK ${name} ${VMPI_BIN_DIR}/${alias} SYMBOLIC)
    install(FILES ${VMPI_BIN_DIR}/${alias} DESTINATION bin)
  endforeach()
endfunction()

# What vmpirun and its job processes share, and all that can be tested without starting one.
vmpi_folder(launcher DEPENDS vmpi_runtime)
target_link_libraries(vmpi_launcher PRIVATE CLI11::CLI11)
set_source_files_properties(options.cpp PROPERTIES
  COMPILE_DEFINITIONS VMPI_VERSION="${PROJECT_VERSION}")

add_subdirectory(wrappers)
add_subdirectory(backtrace)
add_subdirectory(job)
add_subdirectory(native)
add_subdirectory(host)
add_subdirectory(run)
