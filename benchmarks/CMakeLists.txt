add_executable(cache_floor EXCLUDE_FROM_ALL cache_floor.cpp)
target_link_libraries(cache_floor PRIVATE vmpi_runtime)

# The network's floor, and what a port adds to it: see docs/network.md.
foreach(name raw_fabric port_costs)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
  target_link_libraries(${name} PRIVATE vmpi_transport)
endforeach()

# MPI programs: see docs/barriers.md and docs/performance.md.
foreach(name barriers pipelined_fetches)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.c)
  target_link_options(${name} PRIVATE -pie)
  target_link_libraries(${name} PRIVATE vmpi_stub)
endforeach()
