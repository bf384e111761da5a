vmpi_folder(api DEPENDS vmpi_collectives vmpi_headers)
set_source_files_properties(${VMPI_GENERATED_DIR}/api/thunks.cpp PROPERTIES GENERATED ON)
file(GLOB handlers CONFIGURE_DEPENDS handlers/*.cpp)
target_sources(vmpi_api PRIVATE ${handlers} ${VMPI_GENERATED_DIR}/api/thunks.cpp)

# What the stub loads in native mode.
add_library(vmpi_engine MODULE native/native.cpp)
target_link_libraries(vmpi_engine PRIVATE vmpi_api)
set_target_properties(vmpi_engine PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${VMPI_LIB_DIR}/vmpi)
install(TARGETS vmpi_engine DESTINATION lib/vmpi)

# Packing pointers into vector registers only stalls the loads that follow (core/pingpong).
target_compile_options(vmpi_api PRIVATE -fno-tree-slp-vectorize)
