vmpi_folder(api DEPENDS vmpi_onesided vmpi_headers)
set_source_files_properties(${VMPI_GENERATED_DIR}/api/thunks.cpp PROPERTIES GENERATED ON)
file(GLOB handlers CONFIGURE_DEPENDS handlers/*.cpp)
target_sources(vmpi_api PRIVATE ${handlers} ${VMPI_GENERATED_DIR}/api/thunks.cpp)

# Packing pointers into vector registers only stalls the loads that follow (core/pingpong).
target_compile_options(vmpi_api PRIVATE -fno-tree-slp-vectorize)
