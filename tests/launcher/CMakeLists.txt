# Each function test_NAME in FILE.sh is the test launcher/FILE/NAME; see run-test.

add_custom_target(launcher_tests)
add_dependencies(launcher_tests vmpirun)

file(GLOB sources CONFIGURE_DEPENDS programs/*.c ${PROJECT_SOURCE_DIR}/samples/*.c)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  set(program launcher_test_${name})
  add_executable(${program} ${source})
  add_dependencies(launcher_tests ${program})
  target_compile_options(${program} PRIVATE
    -Og -g -Wall -Wextra -Wshadow $<$<BOOL:${VMPI_WARNINGS_AS_ERRORS}>:-Werror>)
  target_link_options(${program} PRIVATE -pie)
  target_link_libraries(${program} PRIVATE vmpi_headers vmpi_stub m)
  set_target_properties(${program} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY programs)
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS *.sh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
foreach(script ${scripts})
  cmake_path(GET script STEM subject)
  file(STRINGS ${script} names REGEX "^test_")
  list(TRANSFORM names REPLACE "^test_([a-z0-9_]+).*" "\\1")
  foreach(name ${names})
    add_test(NAME launcher/${subject}/${name}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-test ${PROJECT_BINARY_DIR} ${subject} ${name})
    set_tests_properties(launcher/${subject}/${name} PROPERTIES TIMEOUT 60 LABELS launcher)
  endforeach()
endforeach()
