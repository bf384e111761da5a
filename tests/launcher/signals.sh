# shellcheck shell=bash disable=SC2154
# Signals, and what a job leaves behind.

start_until_ready() {
  start "$@"
  eventually has out ready
}

host_pid() { pgrep -P "$(pgrep -P "$job")" -x vmpi-host; }

# Starts ranks that have grandchildren, and lists all of the job's processes in the file `pids`.
start_family() {
  mkdir tmp
  TMPDIR=$PWD/tmp start_until_ready vmpirun -n 3 linger breed 100
  pgrep -P "$job" >>pids
  host_pid >>pids
  has_lines pids 5 ''
}

# A zombie has ended, though a container's first process may never collect it.
all_gone() {
  same "$(ps -o stat= -p "$(paste -sd, pids)" | grep -v Z)" '' 'the state of what is left'
}

test_ending_signals_reach_handlers() {
  local name number
  for name in INT TERM HUP; do
    number=$(kill -l $name)
    start_until_ready env --default-signal=HUP vmpirun -n 4 linger handle "$number"
    kill -$name "$job"
    finish $((128 + number))
    has_lines out 4 "caught $number"
    holds err ''
    rm out
  done
}

test_user_signals_are_only_forwarded() {
  start_until_ready vmpirun -n 4 linger handle "$(kill -l USR1)"
  kill -USR1 "$job"
  finish 0
  has_lines out 4 caught
}

test_ranks_that_ignore_the_signal_end_anyway() {
  start_until_ready vmpirun -n 4 linger ignore "$(kill -l TERM)"
  kill -TERM "$job"
  finish 143
}

test_nohup_is_respected() {
  start_until_ready nohup vmpirun -n 2 linger handle "$(kill -l USR2)"
  kill -HUP "$job"
  kill -USR2 "$job"
  finish 0
}

test_job_stuck_on_its_reader_still_ends() {
  mkfifo pipe
  exec 3<>pipe
  vmpirun -n 2 yes >pipe &
  job=$!
  read -r <&3
  kill -TERM "$job"
  finish 143
}

test_ctrl_c_at_a_terminal() {
  mkfifo keys
  exec 3<>keys
  start_until_ready script -qec 'exec vmpirun -n 4 linger handle 2' /dev/null <keys
  printf '\003' >&3
  finish 130
  has_lines out 4 'caught 2'
}

test_normal_end_leaves_nothing() {
  expect 0 vmpirun -n 3 linger breed 0
  has_lines pids 3 ''
  all_gone
}

test_interrupt_leaves_nothing() {
  start_family
  kill -INT "$job"
  finish 130
  all_gone
  same "$(ls -A tmp)" ''
}

test_killing_vmpirun_leaves_nothing() {
  start_family
  kill -KILL "$job"
  finish 137
  eventually all_gone
}

test_killed_job_process_is_named() {
  start_family
  kill -KILL "$(host_pid)"
  finish 137
  says 'job process .* SIGKILL.* out of memory'
  all_gone
}
