# Each subfolder depends only on those before it, and the files here on all of them.
set(subfolders machine memory loader outside kernel calls)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(sources images.cpp traps.cpp)
  foreach(folder ${subfolders})
    file(GLOB found CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.S)
    list(APPEND sources ${found})
  endforeach()
else()
  set(sources unsupported.cpp)
endif()

add_library(vmpi_image STATIC ${sources})
target_link_libraries(vmpi_image PUBLIC vmpi_settings vmpi_runtime vmpi_support Threads::Threads)
# Most of each file's compile time is the standard headers that they all include.
set_target_properties(vmpi_image PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8
  UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
