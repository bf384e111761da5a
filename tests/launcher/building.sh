# shellcheck shell=bash disable=SC2016,SC2154
# The compiler wrappers, the install, and programs that were built in other ways.

hello_c=$checkout/samples/hello.c

# greets RANKS PROGRAM
greets() {
  expect 0 vmpirun -n "$1" "$2"
  has_lines out "$1" "^Hello from rank [0-9]+ of $1\$"
}

test_compile_and_link_in_one_step_or_two() {
  vmpicc -O2 "$hello_c" -o one
  greets 64 ./one
  expect 0 mpicc -c "$hello_c"
  holds err ''
  mpicc hello.o -o two
  greets 2 ./two
}

test_cxx() {
  vmpicxx -x c++ "$hello_c" -o program
  greets 3 ./program
}

test_fortran() {
  echo 'print "(a)", "hi"; end' >hi.f90
  mpif90 hi.f90 -o program
  expect 0 vmpirun -n 3 ./program
  has_lines out 3 '^hi$'
}

test_static() {
  local option
  for option in -static-pie -static; do
    vmpicc $option "$hello_c" -o program
    readelf -d program >out
    lacks out NEEDED
    greets 8 ./program
  done
}

test_static_private_broadcast() {
  vmpicc -static-pie -I"$checkout/tests/mpi" "$checkout/tests/mpi/vmpi_only/private_broadcast.c" -o program
  expect 0 vmpirun -n 4 ./program
}

test_shared_library() {
  vmpicc -shared -fPIC -Dmain=greet "$hello_c" -o libgreet.so
  echo 'int greet(int, char**); int main(int c, char** v) { return greet(c, v); }' >main.c
  vmpicc main.c -L. -lgreet -Wl,-rpath,"$PWD" -o program
  greets 4 ./program
}

test_show_prints_a_command_that_works() {
  echo '#include <stdio.h>
int main(void) { puts(TEXT); }' >'a b.c'
  expect 0 vmpicc -show 'a b.c' '-DTEXT="two  $words"' -o shown
  [[ ! -e shown ]] || fail '-show compiled'
  sh out
  vmpicc 'a b.c' '-DTEXT="two  $words"' -o direct
  same "$(./shown && ./direct)" $'two  $words\ntwo  $words'
  VMPI_CC='ccache cc' expect 0 vmpicc -show -c x.c
  has out '^ccache cc -I'
  lacks out -lmpi_abi
  expect 0 vmpicc -v
}

test_cmake_finds_the_wrapper() {
  cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.25)
project(user C)
find_package(MPI REQUIRED)
add_executable(program "$hello_c")
target_link_libraries(program MPI::MPI_C)
END
  expect 0 cmake -B user
  expect 0 cmake --build user
  greets 4 user/program
}

test_install_can_be_moved() {
  cmake --install "$build" --prefix first >/dev/null
  first/bin/mpicc "$hello_c" -o before
  mv first second
  find second -type f -exec readelf -d {} + >out 2>/dev/null || true
  grep -rIh '' second >>out
  if grep -F -e "$build/" -e "$checkout/" out; then fail 'the install refers to the checkout'; fi

  PATH=$PWD/second/bin:$PATH
  greets 4 ./before
  mv second 'third place'
  PATH="$PWD/third place/bin:$PATH"
  mpicc -g "$checkout/tests/launcher/programs/crash.c" -o after
  expect 139 mpiexec -n 2 ./after bad_store
  has err store_badly
  expect 0 ./after recurse 1
}

test_our_library_wins_over_an_rpath() {
  mkdir other
  echo 'int unrelated;' | gcc -shared -x c - -o other/libmpi_abi.so.1
  gcc -I"$build/include" "$hello_c" -L"$build/lib" -lmpi_abi -o program \
    -Wl,--disable-new-dtags,-rpath,"$PWD/other"
  greets 4 ./program
  expect 0 vmpirun -n 1 --native ./program
}

test_own_programs_get_no_preload() {
  echo '#include <stdlib.h>
int main(void) { return getenv("LD_PRELOAD") != 0; }' >main.c
  vmpicc -Wl,--no-as-needed main.c -o program
  expect 0 env -u LD_PRELOAD vmpirun -n 1 ./program
}

test_another_mpi_is_refused() {
  echo 'int MPI_Init(void) { return 0; }' | gcc -shared -x c - -o libmpi.so.40
  echo 'int MPI_Init(void); int main(void) { return MPI_Init(); }' >main.c
  gcc main.c -L. -l:libmpi.so.40 -o program
  expect 126 vmpirun -n 2 ./program
  says 'another MPI \(libmpi.so.40\)'
}

test_native_mode() {
  expect 0 hello
  holds out 'Hello from rank 0 of 1'
  expect 0 vmpirun -n 1 --native hello
  holds out 'Hello from rank 0 of 1'
  expect 6 vmpirun -n 1 --native end abort_while_others_wait 6
  expect 139 vmpirun -n 1 --native crash bad_call
  says 'rank 0 .*SIGSEGV'
}

test_fallback_to_native_mode() {
  vmpicc -no-pie "$hello_c" -o fixed
  greets 3 ./fixed
  says 'fixed.*native mode'
  vmpicc -fsanitize=address "$hello_c" -o checked
  greets 2 ./checked
  says 'sanitizer.*native mode'
}
