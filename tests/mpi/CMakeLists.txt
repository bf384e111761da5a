# Plain MPI programs, one for each C file, run under vmpirun. Those in vmpi_only/ check promises
# beyond the standard; the rest pass on any MPI (see run-on-other-mpi).

find_package(OpenMP REQUIRED COMPONENTS C)

# The layouts: a name, and the options that vmpirun gets.
set(layout_one_rank     -n 1  --workers 1)
set(layout_one_worker   -n 4  --workers 1)
set(layout_pair         -n 2  --workers 2)
set(layout_odd          -n 7  --workers 2)
set(layout_cyclic       -n 13 --workers 2 --mapping cyclic --balancer none)
set(layout_many_workers -n 10 --workers 5)
set(layout_many_ranks   -n 64 --workers 2)
set(layout_tcp          -n 7  --workers 2 --processes 2 --provider tcp)
set(layout_shm          -n 8  --workers 1 --processes 3 --provider shm)
set(layout_shuffled     -n 5  --workers 1 --processes 3 --provider tcp --mapping cyclic)
set(layout_native       -n 3  --native)
set(layout_distant_pair -n 2  --processes 2)
set(environment_shuffled VMPI_TEST_SHUFFLE=1)
set(all_layouts one_rank one_worker pair odd cyclic many_workers many_ranks tcp shm shuffled native)
set(few_layouts one_worker cyclic many_ranks tcp shuffled native)

add_custom_target(mpi_tests)

# add_mpi_programs(FOLDER LAYOUT...): a test mpi/PROGRAM/LAYOUT for each program and layout.
function(add_mpi_programs folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  foreach(source ${sources})
    cmake_path(GET source STEM name)
    set(program mpi_test_${name})
    add_executable(${program} ${source})
    add_dependencies(mpi_tests ${program})
    target_include_directories(${program} PRIVATE .)
    # Compiling these takes longer than running them, so optimize lightly.
    target_compile_options(${program} PRIVATE
      -Og -Wall -Wextra -Wshadow $<$<BOOL:${VMPI_WARNINGS_AS_ERRORS}>:-Werror>)
    target_link_options(${program} PRIVATE -pie LINKER:--as-needed)
    target_link_libraries(${program} PRIVATE vmpi_headers vmpi_stub OpenMP::OpenMP_C)
    foreach(layout ${ARGN})
      add_test(NAME mpi/${name}/${layout}
               COMMAND ${VMPI_BIN_DIR}/vmpirun ${layout_${layout}} $<TARGET_FILE:${program}>)
      set_tests_properties(mpi/${name}/${layout} PROPERTIES
        TIMEOUT 120 LABELS mpi ENVIRONMENT "${environment_${layout}}")
    endforeach()
  endforeach()
endfunction()

add_mpi_programs(. ${all_layouts})
add_mpi_programs(two_ranks pair distant_pair)
add_mpi_programs(vmpi_only ${few_layouts})

foreach(name first second)
  add_library(mpi_plugin_${name} MODULE vmpi_only/libraries/plugin.c)
  set_target_properties(mpi_plugin_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(mpi_test_private_broadcast mpi_plugin_${name})
endforeach()
target_compile_definitions(mpi_test_private_broadcast PRIVATE PLUGINS="${CMAKE_CURRENT_BINARY_DIR}")

# add_barrier_test(NAME SETTING OPTIONS...): named barriers between processes, by each method.
function(add_barrier_test name setting)
  foreach(method messages writes central)
    add_test(NAME mpi/named_barriers/${method}_${name}
             COMMAND ${VMPI_BIN_DIR}/vmpirun --barrier ${method} ${ARGN}
                     $<TARGET_FILE:mpi_test_named_barriers>)
    set_tests_properties(mpi/named_barriers/${method}_${name}
                         PROPERTIES TIMEOUT 120 LABELS mpi ENVIRONMENT "${setting}")
  endforeach()
endfunction()

add_barrier_test(shuffled VMPI_TEST_SHUFFLE=1 -n 8 --processes 3 --workers 2 --provider tcp)
add_barrier_test(native   VMPI_PROVIDER=shm   -n 3 --native)

# One-sided calls between processes, with packets delayed and reordered, and in native mode.
foreach(name window_accesses window_ordering window_errors window_progress private_broadcast)
  set(program $<TARGET_FILE:mpi_test_${name}>)
  add_test(NAME mpi/${name}/three_processes_shuffled
           COMMAND ${VMPI_BIN_DIR}/vmpirun -n 6 --processes 3 --workers 1 ${program})
  add_test(NAME mpi/${name}/native_shuffled COMMAND ${VMPI_BIN_DIR}/vmpirun -n 3 --native ${program})
  set_tests_properties(mpi/${name}/three_processes_shuffled mpi/${name}/native_shuffled
                       PROPERTIES TIMEOUT 120 LABELS mpi ENVIRONMENT VMPI_TEST_SHUFFLE=1)
endforeach()

# add_fatal_test(CASE PATTERN...): the case ends the job, naming the rank at fault and the patterns.
function(add_fatal_test case)
  set(job ${VMPI_BIN_DIR}/vmpirun ${layout_odd} $<TARGET_FILE:mpi_test_mistakes> ${case})
  add_test(NAME mpi/mistakes/${case}
           COMMAND ${CMAKE_COMMAND} "-DJOB=${job}" "-DPATTERNS=[Rr]ank 2[^0-9];${ARGN}"
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/vmpi_only/fatal/expect_failure.cmake)
  set_tests_properties(mpi/mistakes/${case} PROPERTIES TIMEOUT 30 LABELS mpi)
endfunction()

add_mpi_programs(vmpi_only/fatal)
add_fatal_test(bad_rank      MPI_Send 4711)
add_fatal_test(bad_tag       MPI_Irecv -4711)
add_fatal_test(bad_count     MPI_Allreduce -4711)
add_fatal_test(bad_root      MPI_Bcast 4711)
add_fatal_test(truncation    MPI_Recv 4711)
add_fatal_test(unimplemented MPI_Comm_spawn)
add_fatal_test(outside_window MPI_Put 4711)
add_fatal_test(open_epoch    MPI_Finalize "MPI_Win_lock on rank 0")
