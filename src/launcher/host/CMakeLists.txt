add_executable(vmpi-host crashes.cpp main.cpp watcher.cpp)
target_link_libraries(vmpi-host PRIVATE
  vmpi_allocator vmpi_job vmpi_image ${CMAKE_DL_LIBS})
# The engine's fast paths run with a rank's thread pointer, so must never enter the lazy binder.
target_link_options(vmpi-host PRIVATE -pie LINKER:-z,now -static-libstdc++ -static-libgcc)
set_target_properties(vmpi-host PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/vmpi)
add_dependencies(vmpi-host vmpi_backtrace)
install(TARGETS vmpi-host DESTINATION libexec/vmpi)
