# vmpi_fuzz(NAME SOURCES... [DEPENDS targets...]): NAME.cpp is a libFuzzer target for the decoder
# in SOURCES. Any compiler makes fuzz_NAME_seeded, a short test; clang also makes fuzz_NAME, on
# request.
function(vmpi_fuzz name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "DEPENDS")
  list(TRANSFORM arg_UNPARSED_ARGUMENTS PREPEND ${PROJECT_SOURCE_DIR}/src/ OUTPUT_VARIABLE patterns)
  file(GLOB sources ${patterns})
  add_executable(fuzz_${name}_seeded seeded_main.cpp ${name}.cpp ${sources})
  target_link_libraries(fuzz_${name}_seeded PRIVATE vmpi_settings ${arg_DEPENDS})
  add_dependencies(unit_tests fuzz_${name}_seeded)
  add_test(NAME fuzz/${name} COMMAND fuzz_${name}_seeded)
  set_tests_properties(fuzz/${name} PROPERTIES TIMEOUT 60 LABELS unit)

  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
    add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp ${sources})
    target_compile_options(fuzz_${name} PRIVATE -g ${sanitizers})
    target_link_libraries(fuzz_${name} PRIVATE vmpi_settings ${arg_DEPENDS} ${sanitizers})
  endif()
endfunction()

vmpi_fuzz(wire transport/wire.cpp)
vmpi_fuzz(records matching/records.cpp DEPENDS vmpi_headers)
vmpi_fuzz(pmi bootstrap/pmi_server.cpp bootstrap/pmi_wire.cpp)
vmpi_fuzz(control launcher/job/messages.cpp)
vmpi_fuzz(onesided onesided/*.cpp DEPENDS vmpi_collectives)
