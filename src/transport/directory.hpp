#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/port.hpp"

namespace vmpi::transport {

/// The addresses of a job's ports, or of its control lines. A "peer" is an index into them.
class Directory {
 public:
  void add_process(const std::vector<std::string>& addresses) {
    first_.push_back(size());
    processes_.insert(processes_.end(), addresses.size(), process_count());
    workers_.push_back(static_cast<int>(addresses.size()));
    addresses_.insert(addresses_.end(), addresses.begin(), addresses.end());
  }

  [[nodiscard]] int size() const { return static_cast<int>(addresses_.size()); }
  [[nodiscard]] int process_count() const { return static_cast<int>(workers_.size()); }
  [[nodiscard]] std::span<const int> workers() const { return workers_; }
  [[nodiscard]] int peer_at(Place place) const { return first_[place.process] + place.worker; }
  [[nodiscard]] int process_of(int peer) const { return processes_[peer]; }
  [[nodiscard]] Place place_of(int peer) const {
    return {process_of(peer), peer - first_[process_of(peer)]};
  }
  [[nodiscard]] const std::string& address_of(int peer) const { return addresses_[peer]; }

 private:
  std::vector<int> workers_;
  std::vector<int> first_;
  std::vector<int> processes_;
  std::vector<std::string> addresses_;
};

}  // namespace vmpi::transport
