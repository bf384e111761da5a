# shellcheck shell=bash disable=SC2016,SC2154
# Jobs across three hosts, which are network namespaces on a bridge. Hydra reaches them through a
# stand-in for ssh.

# shellcheck source=/dev/null
source "$checkout/tests/cluster/isolate.bash"

subnet=192.0.2
across=(vmpirun --hosts "$subnet.1,$subnet.2,$subnet.3" --provider tcp)

make_hosts() {
  mount -t tmpfs none /run
  ip link add switch type bridge 2>/dev/null || skip 'a bridge cannot be made here'
  ip address add $subnet.254/24 dev switch
  ip link set switch up
  local n
  for n in 1 2 3; do
    ip netns add host$n
    ip link add link$n type veth peer name eth0 netns host$n
    ip link set link$n master switch up
    ip -n host$n address add $subnet.$n/24 dev eth0
    ip -n host$n link set eth0 up
    ip -n host$n link set lo up
  done
  cat >ssh <<'END'
#!/bin/sh
[ "$1" != -x ] || shift
host=host${1##*.}
shift
exec ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"
END
  chmod +x ssh
  export HYDRA_LAUNCHER=ssh HYDRA_LAUNCHER_EXEC=$PWD/ssh HYDRA_IFACE=switch
}

# delay_link N MILLISECONDS: passes the host's traffic through wirefilter, which needs no netem.
delay_link() {
  command -v wirefilter >/dev/null || skip 'it needs vde-switch and vde-wirefilter'
  ip tuntap add near mode tap 2>/dev/null || skip 'a tap device cannot be made here'
  ip tuntap add far mode tap
  ip link add detour type bridge
  ip link set detour up
  ip link set "link$1" master detour
  ip link set near master detour up
  ip link set far master switch up
  mkfifo silence
  exec 4<>silence
  vde_switch --hub --tap near --sock "$PWD/hub" <silence >hub.log 2>&1 &
  eventually test -S hub/ctl
  wirefilter -v "$PWD/hub:tap://far" -d "$2" <silence >filter.log 2>&1 &
  eventually sh -c 'ip link show far | grep -q LOWER_UP'
}

hosts_are_empty() {
  same "$(for n in 1 2 3; do ip netns pids host$n; done)" '' 'what is left on the hosts'
}

mpi_test() { echo "$build/tests/mpi/mpi_test_$1"; }

test_job_spans_three_hosts() {
  make_hosts
  expect 0 "${across[@]}" -n 4 --workers 1 uname -n
  same "$(sort out | xargs)" 'host1 host1 host2 host3'
  expect 0 "${across[@]}" -n 8 "$(mpi_test storm)"
  expect 0 "${across[@]}" -n 4 "$(mpi_test clock)"
  expect 0 "${across[@]}" -n 4 --native --interface eth0 "$(mpi_test message_sizes)"
  hosts_are_empty
}

test_slow_link_changes_nothing() {
  make_hosts
  delay_link 2 5+2
  expect 0 "${across[@]}" -n 7 "$(mpi_test ordering)"
  expect 1 "${across[@]}" -n 3 end receive_in_ring
  has err '^vmpirun: deadlock'
}

# Longer than a process may be silent.
test_busy_hosts_are_not_taken_for_dead() {
  make_hosts
  expect 0 "${across[@]}" -n 12 spread compute 6
}

test_cut_link_ends_the_job() {
  make_hosts
  start "${across[@]}" -n 6 linger ignore 15
  eventually has out ready
  ip link set link2 down
  local cut=$SECONDS
  if wait "$job"; then fail 'the job succeeded'; fi
  has err '^vmpirun: lost process 1 on host2'
  eventually hosts_are_empty
  ((SECONDS - cut <= 10)) || fail "the job took $((SECONDS - cut)) s to end"
}
