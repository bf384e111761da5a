# The network's floor, and what a port adds to it: see docs/network.md.
foreach(name raw_fabric port_costs)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
  target_link_libraries(${name} PRIVATE vmpi_transport)
endforeach()

# An MPI program: see docs/one-sided.md.
add_executable(pipelined_fetches EXCLUDE_FROM_ALL pipelined_fetches.c)
target_link_options(pipelined_fetches PRIVATE -pie)
target_link_libraries(pipelined_fetches PRIVATE vmpi_stub)
