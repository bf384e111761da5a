// Keeping what libfabric does to a process, and what it needs done, away from the ranks.
#pragma once

#include <array>
#include <csignal>
#include <map>
#include <mutex>
#include <string>

namespace vmpi::transport {

/// Threads started in this scope, vmpi's or a provider's, never take a signal meant for a worker.
class SignalsBlocked {
 public:
  SignalsBlocked();
  ~SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t outer_{};
};

/// The scope in which to load libfabric and open endpoints. It sets the variables that tune the
/// providers. At its end the environment is as it was, and so are the signal dispositions, several
/// of which the psm and shm providers take for themselves.
class Quarantine {
 public:
  explicit Quarantine(bool one_host);
  ~Quarantine();

 private:
  std::unique_lock<std::mutex> lock_;
  SignalsBlocked blocked_;
  std::map<std::string, std::string> environment_;
  std::array<struct sigaction, NSIG> dispositions_{};
};

}  // namespace vmpi::transport
