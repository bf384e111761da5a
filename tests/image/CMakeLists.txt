# Each C file here is a plain MPI program that passes on any MPI, and is run over two layouts.
# Each function test_NAME in jobs.sh is the test image/jobs/NAME, and uses those in programs/.

enable_language(Fortran)
find_package(OpenMP REQUIRED COMPONENTS C)
add_custom_target(image_tests)
add_dependencies(image_tests vmpirun vmpi_stub_static)

add_library(image_test_settings INTERFACE)
target_compile_definitions(image_test_settings INTERFACE $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
target_include_directories(image_test_settings INTERFACE . ../mpi)
target_compile_options(image_test_settings INTERFACE
  -Og -g -Wall -Wextra -Wshadow $<$<BOOL:${VMPI_WARNINGS_AS_ERRORS}>:-Werror>)

# The same state, in a library that programs link and in one that they load.
add_library(image_test_linked SHARED libraries/keeper.c)
add_library(image_test_loaded MODULE libraries/keeper.c)
foreach(name linked loaded)
  target_compile_definitions(image_test_${name} PRIVATE KEEPER=${name}_keeper)
  target_link_libraries(image_test_${name} PRIVATE image_test_settings)
  set_target_properties(image_test_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(image_tests image_test_${name})
endforeach()

file(GLOB plain_sources CONFIGURE_DEPENDS *.c)
file(GLOB job_sources CONFIGURE_DEPENDS programs/*)
foreach(source ${plain_sources} ${job_sources})
  cmake_path(GET source STEM name)
  set(program image_test_${name})
  add_executable(${program} ${source})
  add_dependencies(image_tests ${program})
  target_link_options(${program} PRIVATE -pie LINKER:--as-needed)
  target_link_libraries(${program} PRIVATE image_test_settings vmpi_headers vmpi_stub m)
  set_target_properties(${program} PROPERTIES OUTPUT_NAME ${name})
  if(source IN_LIST plain_sources)
    add_test(NAME image/${name}/one_worker
             COMMAND ${VMPI_BIN_DIR}/vmpirun -n 2 --workers 1 $<TARGET_FILE:${program}>)
    add_test(NAME image/${name}/two_workers
             COMMAND ${VMPI_BIN_DIR}/vmpirun -n 6 --workers 2 $<TARGET_FILE:${program}>)
    set_tests_properties(image/${name}/one_worker image/${name}/two_workers
                         PROPERTIES TIMEOUT 60 LABELS image)
  endif()
endforeach()

target_sources(image_test_state PRIVATE libraries/keeper.c)
target_compile_definitions(image_test_state PRIVATE KEEPER=own_keeper)
target_link_libraries(image_test_state PRIVATE image_test_linked)
add_dependencies(image_test_state image_test_loaded)
target_link_libraries(image_test_threads PRIVATE OpenMP::OpenMP_C)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS jobs.sh)
file(STRINGS jobs.sh names REGEX "^test_")
list(TRANSFORM names REPLACE "^test_([a-z0-9_]+).*" "\\1")
foreach(name ${names})
  add_test(NAME image/jobs/${name}
           COMMAND ${PROJECT_SOURCE_DIR}/tests/launcher/run-test
                   ${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/jobs.sh ${name})
  set_tests_properties(image/jobs/${name} PROPERTIES TIMEOUT 120 LABELS image)
endforeach()
