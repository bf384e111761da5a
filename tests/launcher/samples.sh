# shellcheck shell=bash
# The samples give one result however they are laid out.

layouts=('-n 7 --workers 2 --mapping cyclic' '-n 12 --workers 3' '-n 64 --balancer none' '-n 64')

# same_in_all_layouts PROGRAM ARGUMENT...: leaves the result, less any time, in the file `result`.
same_in_all_layouts() {
  local layout without_time='s/, [0-9.]* s$//'
  vmpirun -n 1 "$@" | sed "$without_time" >result
  for layout in "${layouts[@]}"; do
    # shellcheck disable=SC2086
    expect 0 vmpirun $layout "$@"
    holds result "$(sed "$without_time" out)"
  done
}

test_hello() {
  expect 0 vmpirun -n 64 hello
  same "$(sort -k4n out)" "$(seq -f 'Hello from rank %g of 64' 0 63)"
}

test_jacobi() {
  same_in_all_layouts jacobi 23 30
  has result "^peak $(awk 'BEGIN { printf "%.12f", cos(atan2(0, -1) / 24) ^ 30 }') "
}

test_particles() {
  same_in_all_layouts particles 500 150
  has result '^500 particles, checksum [1-9]'
}

test_hash_table() {
  local layout
  for layout in '-n 1' "${layouts[@]}"; do
    # shellcheck disable=SC2086
    expect 0 vmpirun $layout hash_table 2000
    has out '^2000 keys .* 0 counts are wrong'
  done
}
