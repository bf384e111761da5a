# shellcheck shell=bash
# Shared by the scripts here, which run from the top of the checkout.

# shellcheck disable=SC2034 # The scripts use it.
build_packages=(g++ cmake make ninja-build pkgconf
  libboost-context-dev libcli11-dev libdw-dev libelf-dev libfabric-dev libfmt-dev
  libhwloc-dev libpmix-dev)

# install_packages PACKAGE...: installs those that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian; assuming that the like of these is installed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# build FOLDER TARGET [OPTION...]: a folder that is configured already keeps its generator.
build() {
  CMAKE_GENERATOR=Ninja cmake -S . -B "$1" "${@:3}" --log-level=WARNING
  cmake --build "$1" --target "$2" -j "$(nproc)"
}
