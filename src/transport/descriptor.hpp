#pragma once

#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <system_error>

#include "support/clock.hpp"

namespace vmpi::transport {

class Descriptor {
 public:
  /// Takes the result of the system call named `call`, and throws if that failed.
  Descriptor(int number, const char* call) : number_(number) {
    if (number < 0) throw std::system_error(errno, std::generic_category(), call);
  }
  ~Descriptor() { close(number_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

/// A descriptor that any thread can make readable.
class Bell : public Descriptor {
 public:
  Bell() : Descriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd") {}

  void ring() const { eventfd_write(number(), 1); }
  void silence() const {
    eventfd_t rings = 0;
    eventfd_read(number(), &rings);
  }
};

inline timespec to_timespec(Duration duration) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(duration);
  return {seconds.count(), (duration - seconds).count()};
}

}  // namespace vmpi::transport
