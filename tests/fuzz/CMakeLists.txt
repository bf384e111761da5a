# vmpi_fuzz(NAME SOURCES...): NAME.cpp is a libFuzzer target for the decoder in SOURCES. Any
# compiler makes fuzz_NAME_seeded, a short test; clang also makes fuzz_NAME, on request.
function(vmpi_fuzz name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/)
  add_executable(fuzz_${name}_seeded seeded_main.cpp ${name}.cpp ${ARGN})
  target_link_libraries(fuzz_${name}_seeded PRIVATE vmpi_settings)
  add_dependencies(unit_tests fuzz_${name}_seeded)
  add_test(NAME fuzz/${name} COMMAND fuzz_${name}_seeded)
  set_tests_properties(fuzz/${name} PROPERTIES TIMEOUT 60 LABELS unit)

  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
    add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp ${ARGN})
    target_compile_options(fuzz_${name} PRIVATE -g ${sanitizers})
    target_link_libraries(fuzz_${name} PRIVATE vmpi_settings ${sanitizers})
  endif()
endfunction()

vmpi_fuzz(wire transport/wire.cpp)
vmpi_fuzz(pmi bootstrap/pmi_server.cpp bootstrap/pmi_wire.cpp)
vmpi_fuzz(control launcher/job/messages.cpp)
