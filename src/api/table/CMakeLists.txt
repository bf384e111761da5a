add_library(vmpi_table STATIC table.cpp outputs.cpp)
target_link_libraries(vmpi_table PUBLIC vmpi_settings fmt::fmt)
# Every build waits for the generator to compile, and it runs for milliseconds.
target_compile_options(vmpi_table PUBLIC -O0)
add_executable(vmpi_generate main.cpp)
target_link_libraries(vmpi_generate PRIVATE vmpi_table)

# The generator fills in the prototypes, and CMake the rest.
set(PROTOTYPES @PROTOTYPES@)
set(template ${CMAKE_CURRENT_BINARY_DIR}/mpi.h.in)
configure_file(${PROJECT_SOURCE_DIR}/include/vmpi/mpi.h.in ${template} @ONLY)

set(table ${CMAKE_CURRENT_SOURCE_DIR}/functions.txt)
set(generated api/entries.h api/stub/functions.inc api/handlers.hpp api/thunks.cpp mpi-support.md)
list(TRANSFORM generated PREPEND ${VMPI_GENERATED_DIR}/)
file(MAKE_DIRECTORY ${VMPI_INCLUDE_DIR} ${VMPI_GENERATED_DIR}/api/stub)
add_custom_command(OUTPUT generated.stamp
  BYPRODUCTS ${VMPI_INCLUDE_DIR}/mpi.h ${generated}
  COMMAND vmpi_generate ${table} ${template} ${VMPI_INCLUDE_DIR}/mpi.h ${VMPI_GENERATED_DIR}
  COMMAND ${CMAKE_COMMAND} -E touch generated.stamp
  DEPENDS vmpi_generate ${table} ${template}
  COMMENT "Generating from the function table")
add_custom_target(vmpi_generated ALL DEPENDS generated.stamp)

add_custom_target(update_mpi_support
  COMMAND ${CMAKE_COMMAND} -E copy ${VMPI_GENERATED_DIR}/mpi-support.md
          ${PROJECT_SOURCE_DIR}/docs/mpi-support.md)
add_dependencies(update_mpi_support vmpi_generated)
