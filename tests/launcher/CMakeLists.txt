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

# add_shell_test(TEST SCRIPT NAME [VARIABLE=VALUE...]): runs the function test_NAME of SCRIPT.
function(add_shell_test test)
  add_test(NAME ${test} COMMAND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/run-test ${PROJECT_BINARY_DIR} ${ARGN})
  string(REGEX REPLACE "/.*" "" label ${test})
  set_tests_properties(${test} PROPERTIES TIMEOUT 60 LABELS ${label} SKIP_RETURN_CODE 77)
endfunction()

# add_shell_tests(PREFIX): all the tests of the current folder's scripts.
function(add_shell_tests prefix)
  file(GLOB scripts CONFIGURE_DEPENDS *.sh)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
  foreach(script ${scripts})
    cmake_path(GET script STEM subject)
    file(STRINGS ${script} names REGEX "^test_")
    list(TRANSFORM names REPLACE "^test_([a-z0-9_]+).*" "\\1")
    foreach(name ${names})
      add_shell_test(${prefix}/${subject}/${name} ${script} ${name})
    endforeach()
  endforeach()
endfunction()

add_shell_tests(launcher)

# repeat_tests(MODE VARIABLE=VALUE SUBJECT/NAME...): the same promises, for another kind of job.
function(repeat_tests mode setting)
  foreach(test ${ARGN})
    cmake_path(GET test PARENT_PATH subject)
    cmake_path(GET test FILENAME name)
    add_shell_test(launcher/${test}/${mode} ${CMAKE_CURRENT_SOURCE_DIR}/${subject}.sh ${name} ${setting})
  endforeach()
endfunction()

set(promises
  endings/abort_code_never_wraps_to_success
  endings/abort_ends_ranks_that_compute
  endings/usage_is_printed_though_others_abort_first
  endings/first_failure_gives_the_status
  endings/failure_after_finalize_lets_others_finish
  endings/exit_before_init_is_named
  endings/exit_without_finalize_is_named
  endings/harmless_missing_finalize_gets_one_warning
  endings/deadlock_lists_who_waits_for_what
  endings/late_rank_is_no_deadlock
  output/lines_never_mix
  output/tag_output
  output/prompt_shows_and_input_reaches_rank_0
  output/binary_data_passes_unchanged
  output/slow_reader_gets_everything_in_order
  output/closed_reader_ends_the_job_quietly
  output/full_disk_is_a_failure
  signals/ending_signals_reach_handlers
  signals/ranks_that_ignore_the_signal_end_anyway
  signals/job_stuck_on_its_reader_still_ends
  signals/ctrl_c_at_a_terminal
  signals/normal_end_leaves_nothing)
repeat_tests(native VMPI_NATIVE=1 ${promises})
repeat_tests(processes VMPI_PROCESSES=2 ${promises}
  endings/abort_gives_its_code_and_loses_nothing
  endings/deadlock_of_many_ranks_stays_short
  endings/crash_is_named_with_a_backtrace
  endings/crash_inside_an_mpi_call)
