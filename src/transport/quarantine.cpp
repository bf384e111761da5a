#include "transport/quarantine.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

namespace vmpi::transport {
namespace {

struct Setting {
  const char* name;
  const char* value;
  bool overrides_user;
};

constexpr Setting settings[] = {
    // psm would turn a crash into exit status 1 and a stray file.
    {"IPATH_NO_BACKTRACE", "1", true},
    // Ranks unmap memory by raw system calls, behind the back of a registration cache's hooks.
    {"FI_MR_CACHE_MAX_COUNT", "0", true},
    {"FI_MR_CACHE_MONITOR", "disabled", true},
    // With their defaults, these providers take from 16 to 160 MiB for each endpoint.
    {"FI_OFI_RXM_MSG_RX_SIZE", "128", false},
    {"FI_OFI_RXM_MSG_TX_SIZE", "128", false},
    {"FI_OFI_RXM_BUFFER_SIZE", "4096", false},
    {"FI_TCP_MAX_RX_SIZE", "1024", false},
};

/// A site's choice of interface would hide loopback.
constexpr const char* interface_settings[] = {"FI_TCP_IFACE", "FI_NET_IFACE", "FI_SOCKETS_IFACE",
                                              "FI_UDP_IFACE"};

std::mutex one_at_a_time;

std::map<std::string, std::string> read_environment() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (const char* equals = std::strchr(*entry, '=')) {
      variables.emplace(std::string(*entry, equals - *entry), equals + 1);
    }
  }
  return variables;
}

}  // namespace

SignalsBlocked::SignalsBlocked() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &outer_);
}

SignalsBlocked::~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &outer_, nullptr); }

Quarantine::Quarantine(bool one_host) : lock_(one_at_a_time), environment_(read_environment()) {
  for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, nullptr, &dispositions_[signal]);
  for (const Setting& setting : settings) {
    setenv(setting.name, setting.value, setting.overrides_user);
  }
  if (one_host) {
    for (const char* name : interface_settings) unsetenv(name);
  }
}

Quarantine::~Quarantine() {
  auto changed = read_environment();
  for (const auto& [name, value] : changed) {
    if (!environment_.contains(name)) unsetenv(name.c_str());
  }
  for (const auto& [name, value] : environment_) {
    if (!changed.contains(name) || changed[name] != value) setenv(name.c_str(), value.c_str(), 1);
  }
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction now {};
    sigaction(signal, nullptr, &now);
    if (now.sa_handler != dispositions_[signal].sa_handler) {
      sigaction(signal, &dispositions_[signal], nullptr);
    }
  }
}

}  // namespace vmpi::transport
