# shellcheck shell=bash disable=SC2016,SC2154
# Jobs of several processes that vmpirun starts itself.

job_pids() { pgrep -P "$(pgrep -P "$job")"; }

# The processor time of the job's processes, in hundredths of a second.
ticks_used() {
  local pid
  for pid in $(job_pids); do cat "/proc/$pid/stat"; done | awk '{ n += $14 + $15 } END { print n }'
}

start_waiting() {
  rm -f input out
  mkfifo input
  exec 3<>input
  start vmpirun "$@" spread await_input <input
  eventually has out ready
}

test_mappings() {
  expect 0 vmpirun -n 7 --processes 3 --workers 1 spread neighbours
  holds out '0 0 0 3 3 5 5'
  expect 0 vmpirun -n 7 --processes 3 --mapping cyclic spread neighbours
  holds out '0 1 2 0 1 2 0'
  printf '%s\n' 3 0 2 1 >map
  expect 0 vmpirun -n 4 --processes 2 --workers 2 --mapping map spread neighbours
  holds out '0 1 0 1'
}

test_ranks_default_to_one_for_each_process() {
  expect 0 vmpirun --processes 2 hello
  has_lines out 2 'of 2$'
}

test_bad_layouts_get_one_line() {
  expect 2 vmpirun -n 2 --processes 3 hello
  says '3 processes need at least as many ranks, not 2'
  printf '%s\n' 0 0 >map
  expect 2 vmpirun -n 2 --processes 2 --workers 1 --mapping map hello
  says 'map gives process 1 no rank'
  expect 1 vmpirun -n 2 --processes 2 --provider semaphore hello
  says semaphore
  expect 1 vmpirun -n 2 --native --provider semaphore hello
  says semaphore
  expect 2 vmpirun -n 5000 --native hello
  says 'at most 1024 processes'
}

test_cores_are_divided() {
  (($(lscpu -p=core | grep -v '#' | sort -u | wc -l) == $(nproc) && $(nproc) > 1)) ||
    skip 'it needs two cores or more, each with one hardware thread'
  start_waiting --processes 2
  local pid
  for pid in $(job_pids); do grep -h Cpus_allowed: "/proc/$pid"/task/*/status | sort -u; done >sets
  same "$(sort sets | uniq -d)" '' 'what the processes have in common'
  echo >&3
  finish 0
}

test_one_process_loads_no_network() {
  start_waiting -n 4
  lacks "/proc/$(job_pids)/maps" 'libfabric|libpmix'
  echo >&3
  finish 0
}

test_listens_on_loopback_only() {
  start_waiting -n 4 --processes 2 --provider tcp
  ss -Hlntup | grep -E "pid=($(job_pids | paste -sd'|'))," | awk '{ print $5 }' >addresses
  has addresses '^127\.0\.0\.1:'
  same "$(grep -v '^127\.0\.0\.1:' addresses)" '' 'where else it listens'
  echo >&3
  finish 0
}

test_ranks_inherit_nothing_of_the_job() {
  expect 0 env -i A=b "$build/bin/vmpirun" --processes 2 /usr/bin/env
  same "$(sort -u out | xargs)" 'A=b VMPI_RANK=0 VMPI_RANK=1 VMPI_RANK_UNCLAIMED=1 VMPI_SIZE=2'
  local list=(sh -c '/bin/ls /proc/self/fd; true')
  expect 0 vmpirun --processes 2 "${list[@]}"
  same "$(sort -u out)" "$(vmpirun "${list[@]}" | sort)"
}

test_children_are_jobs_of_their_own() {
  local mode
  for mode in --processes=2 --native; do
    COMMAND='hello && vmpirun -n 3 hello' expect 0 vmpirun -n 2 $mode spread run_child
    has_lines out 1 'of 1$'
    has_lines out 3 'of 3$'
  done
  expect 0 vmpirun -n 2 --native sh -c 'vmpirun -n 3 hello'
  has_lines out 6 'of 3$'
}

test_a_wrapper_without_exec_is_refused_not_run_as_many_jobs() {
  expect 1 vmpirun -n 2 sh -c 'hello; exit $?'
  lacks out 'of 1$'
  has err 'cannot join the job: start it with exec'
  expect 0 vmpirun -n 2 --native sh -c 'hello; exit $?'
  has_lines out 2 'of 2$'
}

# Spinning would take 200 ticks. The bound only tells that from sleeping.
test_idle_job_sleeps() {
  local mode before
  for mode in '--processes 2 --provider tcp' '--processes 2 --provider shm' --native; do
    # shellcheck disable=SC2086
    start_waiting -n 2 $mode
    before=$(ticks_used)
    sleep 1
    (($(ticks_used) - before < 25)) || fail "the job with $mode is not idle"
    echo >&3
    finish 0
  done
}

test_messages_in_flight_are_no_deadlock() {
  VMPI_TEST_SHUFFLE=1 expect 0 vmpirun -n 3 --processes 3 spread relay_race 300
  VMPI_TEST_SHUFFLE=2 expect 0 vmpirun -n 3 --native spread relay_race 300
}

# The first barriers go by messages, until the rings are granted.
test_barriers_by_writes_sleep_and_show_a_deadlock() {
  local provider before
  for provider in tcp shm; do
    local job_options=(-n 3 --processes 3 --barrier writes --provider "$provider")
    VMPI_TEST_SHUFFLE=3 expect 1 vmpirun "${job_options[@]}" spread miss_a_barrier 100
    has err '^  ranks 1-2: MPI_Barrier'
    start_waiting "${job_options[@]}"
    before=$(ticks_used)
    sleep 0.5
    (($(ticks_used) - before < 25)) || fail "the job on $provider is not idle"
    echo >&3
    finish 0
  done
}

test_unknown_barrier_method_is_refused() {
  expect 2 vmpirun --barrier tree hello
  says "takes messages, writes or central, not 'tree'"
  expect 2 vmpirun -n 2 --native env VMPI_BARRIER=tree hello
  has err "VMPI_BARRIER takes messages, writes or central, not 'tree'"
}

test_stopped_process_is_neither_lost_nor_deadlocked() {
  start_waiting -n 2 --native
  local stopped
  stopped=$(job_pids | tail -n 1)
  kill -STOP "$stopped"
  echo >&3
  sleep 6
  kill -CONT "$stopped"
  finish 0
}

# ends_cleanly STATUS COMMAND...: runs the command on a job that uses shared memory.
ends_cleanly() {
  local pids pid
  pids=$(job_pids)
  compgen -G "/dev/shm/vmpi-network-${pids%%$'\n'*}-*" >/dev/null || fail 'it has no shared file'
  "${@:2}"
  finish "$1"
  for pid in $pids; do
    [[ ! -e /proc/$pid ]] || fail "process $pid is left"
    same "$(compgen -G "/dev/shm/vmpi-network-$pid-*")" '' 'what is left'
  done
}

test_killed_process_is_named_and_leaves_nothing() {
  start_waiting -n 6 --processes 3 --provider shm
  ends_cleanly 137 kill -KILL "$(job_pids | sed -n 2p)"
  says 'job process 1 .*SIGKILL'
  start_waiting -n 3 --native --provider shm
  ends_cleanly 137 kill -KILL "$(job_pids | sed -n 2p)"
  says 'rank 1 .*SIGKILL'
}

test_interrupt_leaves_nothing() {
  local mode
  for mode in --processes=2 --native; do
    start_waiting -n 2 $mode --provider shm
    ends_cleanly 130 kill -INT "$job"
    holds err ''
  done
}

test_native_program_is_left_untouched() {
  local provider
  for provider in tcp shm; do
    expect 0 vmpirun -n 2 --native --provider $provider untouched
    has_lines out 4 '^same$'
    holds err ''
  done
}

test_native_abort_gives_its_code_and_loses_nothing() {
  expect 42 vmpirun -n 4 --native end abort_while_others_wait 42
  has_lines out 4 '^line of rank'
  has out '^last words$'
  says 'rank 3.*MPI_Abort'
}

test_native_crash_and_abrupt_exit_are_named() {
  expect 139 vmpirun -n 3 --native crash bad_store
  has err '^about to crash$'
  has_lines err 1 '^vmpirun: '
  has err '^vmpirun: rank 2 was killed by SIGSEGV'
  expect 1 vmpirun -n 3 --native spread leave_abruptly
  says 'rank 2 exited without calling MPI_Finalize'
}

test_native_ranks_may_have_a_wrapper() {
  expect 0 vmpirun -n 2 --native sh -c 'hello; echo after'
  has_lines out 2 'of 2$'
  has_lines out 2 '^after$'
}

test_different_programs_form_no_job() {
  expect 1 vmpirun -n 2 --native sh -c '[ "$VMPI_RANK" = 0 ] && exec hello; exec end come_late'
  says 'processes 0 and 1 .*program file'
}
