# shellcheck shell=bash disable=SC2016
# Exit statuses, and what is said of aborts, desertions, deadlocks and crashes.

test_abort_gives_its_code_and_loses_nothing() {
  for _ in {1..10}; do
    expect 42 vmpirun -n 16 end abort_while_others_wait 42
    has_lines out 16 '^line of rank'
    has out '^last words$'
    says 'rank 15.*MPI_Abort'
  done
}

test_abort_code_never_wraps_to_success() {
  expect 1 vmpirun -n 2 end abort_while_others_wait 256
  expect 255 vmpirun -n 2 end abort_while_others_wait -1
  expect 0 vmpirun -n 2 end abort_while_others_wait 0
}

test_abort_ends_ranks_that_compute() {
  expect 5 vmpirun -n 4 end abort_while_others_spin 5
}

test_usage_is_printed_though_others_abort_first() {
  expect 3 vmpirun -n 16 end usage
  holds out 'usage: end SCENARIO'
  says MPI_Abort
}

test_first_failure_gives_the_status() {
  expect 7 vmpirun -n 4 --workers 1 end fail_in_turn 7
  says 'rank 3 exited with status 7'
}

test_failure_after_finalize_lets_others_finish() {
  expect 7 vmpirun -n 4 end fail_after_finalize 7
  has_lines out 3 finished
}

test_bad_argument_is_named() {
  if vmpirun -n 4 end bad_argument >out 2>err; then fail 'the job succeeded'; fi
  says 'MPI_Send'
  has err 'rank 3'
  has err 4711
}

test_exit_before_init_is_named() {
  expect 1 vmpirun -n 4 sh -c '[ "$VMPI_RANK" = 2 ] || exec hello'
  has err '^vmpirun: rank 2 exited before calling MPI_Init'
}

test_exit_without_finalize_is_named() {
  local scenario
  for scenario in desert_waiters desert_pollers; do
    expect 1 vmpirun -n 4 end $scenario
    has err '^vmpirun: rank 3 exited without calling MPI_Finalize'
  done
}

test_harmless_missing_finalize_gets_one_warning() {
  expect 0 vmpirun -n 4 end never_finalize
  says 'warning: rank 0 and 3 more exited without calling MPI_Finalize'
}

test_deadlock_lists_who_waits_for_what() {
  expect 1 vmpirun -n 3 end receive_in_ring
  has err '^vmpirun: deadlock'
  has err '^  rank 0: MPI_Recv from rank 1 with tag 7'
  has err '^  rank 2: MPI_Recv from rank 0 with tag 7'
}

test_deadlock_of_many_ranks_stays_short() {
  expect 1 vmpirun -n 500 end miss_barrier
  has err '^  ranks 0-498: MPI_Barrier'
  has err '^  rank 499: MPI_Recv'
  expect 1 vmpirun -n 500 end receive_in_ring
  has_lines err 18 ''
  has err 'and 484 more in MPI_Recv'
}

test_late_rank_is_no_deadlock() {
  expect 0 vmpirun -n 4 end come_late
  holds err ''
}

test_crash_is_named_with_a_backtrace() {
  expect 139 vmpirun -n 4 crash bad_store
  has err '^about to crash$'
  has err '^vmpirun: rank 3 was killed by SIGSEGV .* at address 0x10$'
  has err '#0 store_badly at .*crash.c:[0-9]+'
  has err '#1 bad_store at '
  has err ' main at '
}

test_backtrace_survives_a_null_call() {
  expect 139 vmpirun -n 2 crash bad_call
  has err '#1 bad_call at '
}

test_backtrace_goes_through_libraries() {
  expect 134 vmpirun -n 2 crash call_abort
  has err 'rank 1 was killed by SIGABRT'
  has err ' call_abort at '
}

test_crash_inside_an_mpi_call() {
  expect 139 vmpirun -n 4 crash bad_buffer
  has err 'rank 3 was killed by SIGSEGV'
  has err ' bad_buffer at '
}

test_stack_overflow_names_the_option() {
  expect 139 vmpirun -n 2 --stack-size 1M crash recurse 16
  has err 'rank 1 .*stack of 1M.*--stack-size'
  has err ' descend at .* times'
  expect 0 vmpirun -n 2 --stack-size 32M crash recurse 16
}
