#pragma once

#include <string>
#include <vector>

namespace vmpi {

/// How the processes of a job find each other before they have a network.
class Bootstrap {
 public:
  virtual ~Bootstrap() = default;

  [[nodiscard]] virtual int process() const = 0;
  [[nodiscard]] virtual int process_count() const = 0;

  /// Blocks until every process has called it, and returns what each gave, by process. The strings
  /// hold any bytes and differ in length. It may be called several times.
  virtual std::vector<std::string> allgather(const std::string& mine) = 0;
};

}  // namespace vmpi
