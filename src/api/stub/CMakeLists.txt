add_library(vmpi_stub_functions OBJECT functions.c)
target_compile_options(vmpi_stub_functions PRIVATE -O2)
add_library(vmpi_stub SHARED find_gate.c $<TARGET_OBJECTS:vmpi_stub_functions>)
add_library(vmpi_stub_static STATIC find_gate.c $<TARGET_OBJECTS:vmpi_stub_functions>)
target_compile_definitions(vmpi_stub_static PRIVATE VMPI_STATIC_STUB)

foreach(target vmpi_stub_functions vmpi_stub vmpi_stub_static)
  target_link_libraries(${target} PRIVATE vmpi_settings PUBLIC vmpi_headers)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  # With -fexceptions, an error handler can throw through the stub.
  target_compile_options(${target} PRIVATE -fexceptions -fno-plt -fno-semantic-interposition)
endforeach()

set_target_properties(vmpi_stub vmpi_stub_static PROPERTIES
  OUTPUT_NAME mpi_abi
  LIBRARY_OUTPUT_DIRECTORY ${VMPI_LIB_DIR}
  ARCHIVE_OUTPUT_DIRECTORY ${VMPI_LIB_DIR})
set_target_properties(vmpi_stub PROPERTIES SOVERSION 1)

# Every rank loads a copy, so keep it to two mappings, one dirty page and few relocations.
target_link_options(vmpi_stub PRIVATE -nostartfiles
  LINKER:-z,noseparate-code,-z,norelro,--hash-style=gnu,--as-needed,-Bsymbolic-functions,-O1)

install(TARGETS vmpi_stub vmpi_stub_static LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
