# shellcheck shell=bash disable=SC2016,SC2154
# Jobs under MPICH's launcher, which speaks PMI-1.

# shellcheck source=/dev/null
source "$checkout/tests/cluster/isolate.bash"

hydra=(mpiexec.hydra -launcher fork -hosts 127.0.0.1)

test_each_task_is_a_process_of_one_job() {
  expect 0 "${hydra[@]}" -n 3 vmpirun -n 7 --workers 1 spread neighbours
  holds out '0 0 0 3 3 5 5'
  holds err ''
}

test_one_task_is_a_whole_job() {
  expect 0 "${hydra[@]}" -n 1 vmpirun -n 4 --processes 2 --workers 1 spread neighbours
  holds out '0 0 2 2'
  expect 0 "${hydra[@]}" -n 1 hello
  holds out 'Hello from rank 0 of 1'
}

test_programs_run_in_native_mode() {
  expect 0 "${hydra[@]}" -n 3 hello
  has_lines out 3 'of 3$'
  expect 0 "${hydra[@]}" -n 2 vmpirun --native hello
  has_lines out 2 'of 2$'
  expect 2 "${hydra[@]}" -n 2 vmpirun -n 8 --native hello
  says 'started 2 for 8 ranks'
}

test_program_need_not_initialize() {
  echo '#include <mpi.h>
int main(void) { int started; MPI_Initialized(&started); return started; }' >main.c
  vmpicc main.c -o program
  expect 0 "${hydra[@]}" -n 2 ./program
  holds out ''
}

test_hosts_are_handed_over() {
  expect 0 vmpirun -n 5 --hosts localhost --processes 2 --workers 1 spread neighbours
  holds out '0 0 0 3 3'
  VMPI_HOSTS=localhost expect 0 vmpirun -n 2 hello
  has_lines out 2 'of 2$'
}

test_lines_never_mix_and_input_arrives() {
  expect 0 "${hydra[@]}" -n 3 vmpirun -n 6 talk pieces 200000
  same "$(tr -s '[:lower:]' <out | sort | uniq -c | xargs)" '10 a 10 b 10 c 10 d 10 e 10 f'
  expect 0 "${hydra[@]}" -n 2 vmpirun -n 4 talk prompt <<<42
  has out 'rank 3 got 42'
}

test_abort_gives_its_code() {
  expect 42 "${hydra[@]}" -n 2 vmpirun -n 16 end abort_while_others_wait 42
  has_lines out 16 'line of rank'
  says 'rank 15.*MPI_Abort'
  expect 42 "${hydra[@]}" -n 3 end abort_while_others_wait 42
  holds err 'vmpi: rank 2 called MPI_Abort with code 42'
}

test_native_deadlock_and_desertion_are_named() {
  expect 1 "${hydra[@]}" -n 3 end receive_in_ring
  has err '^vmpi: deadlock'
  has err '^  rank 2: MPI_Recv from rank 0 with tag 7'
  expect 1 "${hydra[@]}" -n 3 end desert_waiters
  has err '^vmpi: rank 2 exited without calling MPI_Finalize'
}

test_children_do_not_join() {
  export COMMAND='hello && vmpirun -n 3 hello'
  expect 0 "${hydra[@]}" -n 2 spread run_child
  has_lines out 4 'of [13]$'
  expect 0 "${hydra[@]}" -n 2 vmpirun -n 4 spread run_child
  has_lines out 4 'of [13]$'
}

test_tasks_that_differ_form_no_job() {
  expect 1 "${hydra[@]}" -n 1 vmpirun -n 4 hello : -n 1 vmpirun -n 6 hello
  says "number of ranks \('4' and '6'\)"
  expect 1 "${hydra[@]}" -n 1 vmpirun -n 4 hello : -n 1 vmpirun -n 4 end
  says 'program file'
  expect 1 "${hydra[@]}" -n 1 vmpirun -n 4 hello : -n 1 vmpirun -n 4 --mapping cyclic hello
  says mapping
  mkdir -p other/libexec/vmpi other/bin
  cp "$build/bin/vmpirun" other/bin
  cp "$build/libexec/vmpi/vmpi-host" other/libexec/vmpi
  echo 'another build' >>other/libexec/vmpi/vmpi-host
  expect 1 "${hydra[@]}" -n 1 vmpirun -n 4 true : -n 1 other/bin/vmpirun -n 4 true
  says 'build of vmpi'
}

test_refusal_in_one_task_ends_all() {
  expect 127 "${hydra[@]}" -n 1 vmpirun -n 4 hello : -n 1 vmpirun -n 4 ./missing
  says 'process 1: cannot run ./missing'
  expect 2 "${hydra[@]}" -n 3 vmpirun -n 2 hello
  says '3 processes need at least as many ranks'
}

job_processes() { pgrep --ns $$ --nslist net -x vmpi-host; }
no_host_runs() { ! job_processes; }

test_killed_process_is_named() {
  start "${hydra[@]}" -n 3 vmpirun -n 6 linger ignore 15
  eventually has out ready
  kill -KILL "$(job_processes | tail -n 1)"
  if wait "$job"; then fail 'the job succeeded'; fi
  has err '^vmpirun: job process [0-2] on localhost .*SIGKILL'
  eventually no_host_runs
}
