# shellcheck shell=bash disable=SC2016,SC2154
# The standard streams.

test_lines_never_mix() {
  local length
  for length in 40 200000; do
    expect 0 vmpirun -n 6 --workers 2 talk pieces $length
    same "$(awk '{ print length }' out | uniq)" $length 'the length of lines'
    same "$(tr -s '[:lower:]' <out | sort | uniq -c | xargs)" '10 a 10 b 10 c 10 d 10 e 10 f'
  done
}

test_streams_stay_apart() {
  expect 0 vmpirun -n 8 talk both_streams
  has_lines out 8 '^out [0-7]$'
  has_lines err 8 '^err [0-7]$'
}

test_tag_output() {
  expect 0 vmpirun -n 12 --tag-output talk both_streams
  has_lines out 12 '^\[([0-9]+)\] out \1$'
  has_lines err 12 '^\[([0-9]+)\] err \1$'
}

test_prompt_shows_and_input_reaches_rank_0() {
  mkfifo input
  exec 3<>input
  start vmpirun -n 4 --workers 1 talk prompt <input
  eventually holds out 'How many? '
  echo 42 >&3
  finish 0
  holds out $'How many? \nrank 3 got 42'
}

test_input_from_a_terminal() {
  mkfifo keys
  exec 3<>keys
  start script -qec 'vmpirun -n 4 talk prompt' /dev/null <keys
  eventually has out 'How many'
  echo 42 >&3
  finish 0
  has out 'rank 3 got 42'
}

test_binary_data_passes_unchanged() {
  local data=$build/libexec/vmpi/vmpi-host
  expect 0 vmpirun -n 3 cat <"$data"
  cmp out "$data"
}

test_unfinished_last_lines_are_kept_apart() {
  expect 0 vmpirun -n 3 printf abc
  holds out $'abc\nabc\nabc'
}

test_output_of_children_is_tagged_too() {
  expect 0 vmpirun -n 4 --tag-output sh -c '/bin/echo child; true'
  has_lines out 4 '^\[[0-3]\] child$'
}

test_slow_reader_gets_everything_in_order() {
  vmpirun -n 4 talk count 20000 | (sleep 1 && cat) >out
  same "$(awk 'NF == 4 && $4 == seen[$2]++' out | wc -l)" 80000
}

test_closed_reader_ends_the_job_quietly() {
  local status=0
  env --default-signal=PIPE vmpirun -n 4 yes 2>err | head -n 1 >out || status=$?
  same $status 141
  holds out y
  holds err ''
}

test_full_disk_is_a_failure() {
  expect 1 sh -c 'vmpirun -n 2 hello >/dev/full'
  says 'output was lost: No space left'
}

test_process_substitution_outlives_the_job() {
  (exec vmpirun -n 2 hello > >(sleep 0.3 && cat >out))
  eventually has_lines out 2 Hello
}
