# shellcheck shell=bash disable=SC2016,SC2154
# Options, finding the program, and what ranks inherit.

test_runs_programs_that_never_call_mpi() {
  expect 0 vmpirun -n 4 uname
  has_lines out 4 '^Linux$'
  holds err ''
}

test_aliases_and_np() {
  expect 0 mpirun -np 3 hello
  has_lines out 3 'of 3$'
  expect 0 mpiexec -n 2 hello
  has_lines out 2 'of 2$'
}

test_arguments_reach_the_program_untouched() {
  expect 0 vmpirun -n 1 printf '<%s>' -np 2 --help '' 'a b' -- --workers
  holds out '<-np><2><--help><><a b><--><--workers>'
}

test_options_come_from_the_environment() {
  VMPI_RANKS=3 VMPI_TAG_OUTPUT=1 expect 0 vmpirun echo x
  has_lines out 3 '^\[[0-2]\] x$'
  VMPI_RANKS=3 VMPI_TAG_OUTPUT=0 expect 0 vmpirun -n 1 echo x
  holds out x
  VMPI_WORKERS=many expect 2 vmpirun -n 1 true
  says "VMPI_WORKERS.*'many'"
}

test_help_and_version() {
  expect 0 vmpirun --version
  has out '^vmpirun \(vmpi\) [0-9]+\.[0-9]+'
  expect 0 vmpirun --help
  has out '^Usage: vmpirun'
  local word
  grep -oE -- '--[a-z-]+|VMPI_[A-Z_]+' out | while read -r word; do
    has "$checkout/docs/command-line.md" "\`$word"
  done
}

test_bad_option_gets_one_line() {
  expect 2 vmpirun -n 2 --frobnicate true
  says "unknown option '--frobnicate'"
  expect 2 vmpirun -n 0 true
  says "-n .*'0'"
  expect 2 vmpirun -n 2
  says 'no program'
}

test_bad_program_gets_one_line() {
  expect 127 vmpirun -n 64 no-such-program
  says 'no-such-program: No such file'
  touch plain
  expect 126 vmpirun -n 64 ./plain
  says 'plain: Permission denied'
  expect 126 vmpirun -n 64 "$PWD"
  says 'Is a directory'
  head -c 100 "$(command -v hello)" >truncated
  echo 'no code' >text
  chmod +x truncated text
  expect 126 vmpirun -n 64 ./truncated
  says truncated
  expect 126 vmpirun -n 64 ./text
  says text
}

test_too_many_ranks_gets_one_line() {
  expect 1 vmpirun -n 1000000 hello
  says ranks
  expect 2 vmpirun -n 99999999999 hello
  says 99999999999
}

test_program_in_the_working_directory() {
  printf '#!/bin/sh\necho "$VMPI_RANK/$VMPI_SIZE"\n' >my-job
  chmod +x my-job
  expect 0 vmpirun -n 2 my-job
  same "$(sort out | xargs)" '0/2 1/2'
}

test_ranks_inherit_the_environment_and_no_more() {
  expect 0 env -i A='b c' VMPI_RANK=9 "$build/bin/vmpirun" -n 1 --workers 2 /usr/bin/env
  holds out $'A=b c\nVMPI_RANK=0\nVMPI_SIZE=1'
}

test_no_descriptor_leaks_into_ranks() {
  local list='for n in $(seq 0 40); do [ ! -e /dev/fd/$n ] || echo $n; done'
  sh -c "$list" >inherited
  expect 0 vmpirun -n 1 sh -c "$list"
  has_lines out 3 '^[012]$'
  same "$(grep -vxFf inherited out)" '' 'the list of leaked descriptors'
}

test_ranks_children_inherit_signal_settings_and_no_more() {
  local show='grep -E "^Sig(Blk|Ign)" /proc/self/status; true'
  expect 0 vmpirun -n 1 bash -c "$show"
  holds out "$(bash -c "$show")"
}

test_closed_standard_streams() {
  vmpirun -n 2 hello <&- >&- 2>&- || fail "status $?"
}

test_stack_follows_ulimit_or_the_option() {
  ulimit -Ss 4096
  expect 0 vmpirun -n 1 sh -c 'ulimit -s'
  holds out 4096
  expect 0 vmpirun -n 1 --stack-size 2M sh -c 'ulimit -s'
  holds out 2048
  ulimit -Ss "$(ulimit -Hs)"
  expect 0 vmpirun -n 1 sh -c 'ulimit -s'
  holds out "$(ulimit -s)"
}

test_mapping() {
  expect 0 vmpirun -n 5 --workers 2 --mapping cyclic hello
  has_lines out 5 Hello
  printf '# worker\r\n1\r\n1\r\n0\r\n' >map
  expect 0 vmpirun -n 3 --workers 2 --mapping map hello
  has_lines out 3 Hello
  expect 2 vmpirun -n 3 --workers 1 --mapping map hello
  says 'map, line 2: there is no worker 1'
  expect 2 vmpirun -n 3 --mapping cyclc hello
  says 'cyclc: No such file'
}
