#pragma once

#include "matching/endpoint.hpp"
#include "onesided/globals.hpp"
#include "onesided/router.hpp"
#include "support/flat_map.hpp"

namespace vmpi::onesided {

class Window;

/// Acts for one rank, on its worker, when a one-sided record comes.
class Agent {
 public:
  Agent(Router& router, Endpoint& endpoint);

  [[nodiscard]] Router& router() const { return router_; }
  [[nodiscard]] Rank& rank() const { return rank_; }
  [[nodiscard]] Globals& globals() { return globals_; }

  void add(Window& window);
  void remove(Window& window);

  /// One of the rank's windows on which an epoch is open, or null.
  [[nodiscard]] Window* find_open_window() const;

  /// As RecordReader::read.
  bool read(Worker& here, Place from, Bytes bytes);

 private:
  Router& router_;
  Rank& rank_;
  FlatMap<Window*> windows_;  // by context
  Globals globals_;
};

}  // namespace vmpi::onesided
