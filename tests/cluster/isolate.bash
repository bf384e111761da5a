# shellcheck shell=bash disable=SC2154
# Hydra listens on every interface, so a test that needs it runs again in namespaces of its own,
# with nothing in them but loopback and what the test adds. They vanish with the test.

command -v mpiexec.hydra >/dev/null || skip "it needs Hydra, from Debian's mpich"
if [[ -z ${ISOLATED-} ]]; then
  isolate=(unshare --net --mount --uts)
  ((EUID == 0)) || isolate+=(--map-root-user)
  "${isolate[@]}" ip link set lo up 2>/dev/null || skip 'network namespaces cannot be made here'
  ISOLATED=1 "${isolate[@]}" "$0" "${arguments[@]}"
  exit
fi
ip link set lo up
hostname localhost
