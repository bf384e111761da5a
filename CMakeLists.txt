cmake_minimum_required(VERSION 3.25)
project(vmpi VERSION 0.1.0 LANGUAGES C CXX ASM
        DESCRIPTION "An MPI whose ranks are migratable user-level threads")

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)

# Each folder depends only on those before it.
add_subdirectory(src/support)
add_subdirectory(src/api/table)
add_subdirectory(include/vmpi)
add_subdirectory(src/runtime)
add_subdirectory(src/transport)
add_subdirectory(src/bootstrap)
add_subdirectory(src/datatypes)
add_subdirectory(src/matching)
add_subdirectory(src/communicators)
add_subdirectory(src/collectives)
add_subdirectory(src/onesided)
add_subdirectory(src/api/stub)
add_subdirectory(src/api)
add_subdirectory(src/image)
add_subdirectory(src/launcher)
add_subdirectory(benchmarks)

if(VMPI_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
