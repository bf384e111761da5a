# shellcheck shell=bash disable=SC2016,SC2154
# What vmpirun makes of launchers, with stand-ins for them. No job here leaves this process tree.

# stand_ins NAME...: a PATH with vmpi's commands, and launchers that print their command line.
stand_ins() {
  rm -rf bin
  mkdir bin
  local name
  for name; do
    printf '#!/bin/sh\necho "${0##*/} $*"\n' >"bin/$name"
    chmod +x "bin/$name"
  done
  with_them=(env "PATH=$build/bin:$PWD/bin")
  program=$(command -v hello)
}

test_no_launcher_names_the_package() {
  stand_ins
  expect 127 "${with_them[@]}" vmpirun -n 4 --hosts a,b "$program"
  says 'install the package mpich'
}

test_srun_is_preferred_inside_an_allocation() {
  stand_ins srun mpiexec.hydra
  expect 0 "${with_them[@]}" SLURM_JOB_ID=1 vmpirun -n 8 --hosts 007,1e3 "$program" --hosts x
  has out "^srun --ntasks=2 --nodelist=007,1e3 .*--mpi=pmi2 /.*/vmpirun -n 8 $program --hosts x$"
  expect 0 "${with_them[@]}" vmpirun -n 8 --hosts=a,b --processes 3 "$program"
  has out "^mpiexec.hydra -hosts a:2,b:1 -n 3 /.*/vmpirun -n 8 --processes 3 $program$"
}

test_only_open_mpis_mpirun_is_used() {
  stand_ins mpirun
  expect 127 "${with_them[@]}" vmpirun -n 4 --hosts a,b "$program"
  stand_ins mpirun ompi_info
  expect 0 "${with_them[@]}" SETTING=1 vmpirun -n 4 --native --hosts a,b "$program"
  has out '^mpirun --host a:2,b:2 -n 4 .*-x SETTING .*/vmpirun -n 4 --native '
}

test_host_names_stay_text() {
  stand_ins mpiexec.hydra
  local hosts
  for hosts in 'a;b' 'a,$(b)' a,,b a,-b a:4 /etc/hosts; do
    expect 2 "${with_them[@]}" vmpirun -n 4 --hosts "$hosts" "$program"
    says 'takes host names'
  done
}

test_silent_launcher_is_an_error() {
  SLURM_STEP_NUM_TASKS=2 expect 1 vmpirun -n 4 hello
  says 'srun --mpi=pmi2'
  SLURM_STEP_NUM_TASKS=2 expect 1 hello
  has err '^vmpi: .*srun --mpi=pmi2'
  PMI_FD=99 PMI_RANK=0 PMI_SIZE=2 expect 1 vmpirun -n 4 hello
  says 'PMI socket is not open'
  PMI_FD=99 PMI_RANK=0 PMI_SIZE=2 expect 1 hello
  holds out ''
  SLURM_STEP_NUM_TASKS=1 expect 0 vmpirun -n 4 hello
}
