find_package(doctest REQUIRED)

add_library(vmpi_doctest_main OBJECT main.cpp)
target_link_libraries(vmpi_doctest_main PUBLIC vmpi_settings doctest::doctest)
target_include_directories(vmpi_doctest_main PUBLIC .)
target_compile_definitions(vmpi_doctest_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# This target and the label `unit` stand for the engine's tests, which also run under sanitizers.
add_custom_target(unit_tests)
set(outside_engine image job launcher table)

# One program for each folder here, linked with the source folder of the same name.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH folder)
  if(NOT TARGET unit_${folder})
    add_executable(unit_${folder})
    target_link_libraries(unit_${folder} PRIVATE vmpi_doctest_main vmpi_${folder})
    add_test(NAME unit/${folder} COMMAND unit_${folder})
    set_tests_properties(unit/${folder} PROPERTIES TIMEOUT 120)
    if(NOT folder IN_LIST outside_engine)
      add_dependencies(unit_tests unit_${folder})
      set_tests_properties(unit/${folder} PROPERTIES LABELS unit)
    endif()
  endif()
  target_sources(unit_${folder} PRIVATE ${source})
endforeach()
