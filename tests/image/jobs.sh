# shellcheck shell=bash disable=SC2154,SC2016
# Whole jobs, seen from outside. tests/launcher/run-test runs these.

PATH=$build/tests/image:$PATH

sorted() { sort -o out out && holds out "$(printf '%s\n' "$@")"; }

test_exit_handlers_and_destructors_run_in_each_rank_and_library() {
  expect 0 vmpirun -n 3 state
  for rank in 0 1 2; do
    has_lines out 6 "^(atexit|destructor) of (own|linked|loaded)_keeper with $rank\$"
  done
}

test_libraries_stay_private_when_their_mappings_are_merged() {
  expect 0 vmpirun -n 1500 state 'library'
  has_lines out 1500 '^atexit of loaded_keeper with [0-9]+$'
}

test_cxx_streams_exceptions_and_destructors() {
  expect 0 vmpirun -n 3 --workers 1 cxx
  sorted '0 writes 255' '1 writes ff' '2 writes 255' 'farewell from '{0..2}
}

test_fortran_modules_common_blocks_and_units() {
  expect 0 vmpirun -n 3 --workers 1 fortran
  sorted '0 0 0 0' '1 1 1 1' '2 2 2 2'
}

test_childrens_output_is_in_order_with_the_ranks() {
  expect 0 vmpirun -n 3 act interleave 30
  for rank in 0 1 2; do same "$(grep "^$rank:" out)" "$(seq -f "$rank:%g" 0 29)"; done
}

test_a_rank_sees_its_share_of_the_cpus_and_its_children_all() {
  expect 0 vmpirun -n 2 --workers 2 act count-cpus
  sorted 1 1
  expect 0 vmpirun -n 2 --workers 2 sh -c 'nproc; true'
  sorted "$(nproc)" "$(nproc)"
}

test_a_wrapper_script_runs_in_the_rank() {
  printf '%s\n' '#!/usr/bin/env bash' 'file=$(echo NULL | tr A-Z a-z)' 'cd /dev' \
    'exec "$@" "$file"' >wrapper
  chmod +x wrapper
  expect 0 vmpirun -n 5 ./wrapper env act sum
  holds out 10
}

test_exec_from_a_thread_ends_the_others() {
  expect 0 vmpirun -n 2 act exec-from-thread replaced
  sorted replaced replaced
}

test_exec_of_a_program_that_is_no_image_runs_it_outside() {
  echo 'int main(void) { return 7; }' | cc -no-pie -x c - -o fixed
  expect 7 vmpirun -n 1 env ./fixed
  has err 'fixed runs outside the job .* position-independent'
}

test_a_shell_waits_for_its_background_jobs() {
  expect 0 vmpirun -n 2 sh -c '(sleep 0.1; echo late) & wait; echo $(seq 50000 | sort -n | tail -1)'
  sorted 50000 50000 late late
}

test_ranks_that_pause_with_no_timer_are_deadlocked() {
  ! vmpirun -n 2 act pause >out 2>err || fail 'the job succeeded'
  has err deadlock
}

test_stacks_follow_a_small_limit() {
  ulimit -S -s 512
  expect 0 vmpirun -n 2 act use-stack 300
  expect 139 vmpirun -n 2 act use-stack 600
  has err '--stack-size'
  expect 0 vmpirun -n 2 act raise-stack-limit 2000
}

test_stacks_follow_no_limit() {
  ulimit -S -s "$(ulimit -H -s)"
  expect 0 vmpirun -n 2 act use-stack 40000
  has_lines out 2 'used 40000 KiB'
}

test_stacks_are_lazily_backed() {
  expect 0 vmpirun -n 64 --stack-size 1G act look-at-stack
  has_lines out 64 '^1024 MiB, 0 deep pages resident$'
}

test_a_rank_that_outgrows_its_slot_is_told() {
  expect 0 vmpirun -n 128 act reserve 100
  holds out granted
  expect 0 vmpirun -n 128 act reserve 1000
  holds out refused
  says 'rank 0: .*outgrown its slot'
}

test_a_job_that_uses_up_its_mappings_ends_with_the_cause() {
  ! vmpirun -n 1 act use-up-mappings >out 2>err || fail 'the job succeeded'
  has err 'vm.max_map_count'
  has_lines err 0 'bad_alloc|the job process'
}

test_a_bad_buffer_is_blamed_on_its_owner() {
  for culprit in 0 1; do
    expect 139 vmpirun -n 2 --workers 1 act pass-bad-buffer $culprit
    has err "rank $culprit was killed by SIGSEGV"
  done
}

test_4096_dynamic_ranks_each_open_a_file() {
  ulimit -S -n 1024
  expect 0 vmpirun -n 4096 act sum /dev/null
  holds out $((4096 * 4095 / 2))
}

test_16384_static_ranks() {
  vmpicc -static-pie "$checkout/samples/hello.c" -o hello
  expect 0 vmpirun -n 16384 ./hello
  same "$(sort -u out | wc -l)" 16384
}

test_more_ranks_than_mappings_allow_are_refused() {
  ulimit -S -s 1024
  ! vmpirun -n $(($(</proc/sys/vm/max_map_count) / 8)) act sum >out 2>err || fail 'the job ran'
  says 'vm.max_map_count'
}
