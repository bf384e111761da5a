# Link this to include <mpi.h> and the other files that come from the function table.
add_library(vmpi_headers INTERFACE)
target_include_directories(vmpi_headers SYSTEM INTERFACE ${VMPI_INCLUDE_DIR})
target_include_directories(vmpi_headers INTERFACE ${VMPI_GENERATED_DIR})
add_dependencies(vmpi_headers vmpi_generated)

configure_file(vmpi.h ${VMPI_INCLUDE_DIR}/vmpi.h COPYONLY)

install(FILES ${VMPI_INCLUDE_DIR}/mpi.h vmpi.h DESTINATION include)
