// A program's memory, through pointers that may be bad. Each access throws EFAULT if one is.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "image/machine/assembly.hpp"
#include "image/machine/host.hpp"

namespace vmpi::image {

inline void copy_from_user(void* to, Address from, std::size_t bytes) {
  require(vmpi_copy(as_word(to), from, bytes), EFAULT);
}

inline void copy_to_user(Address to, const void* from, std::size_t bytes) {
  require(vmpi_copy(to, as_word(from), bytes), EFAULT);
}

template <typename T>
class User {
 public:
  User() = default;
  explicit User(Address address) : address_(address) {}

  [[nodiscard]] Address address() const { return address_; }
  explicit operator Address() const { return address_; }
  explicit operator bool() const { return address_ != 0; }
  User operator+(std::size_t count) const { return User(address_ + count * sizeof(T)); }

  [[nodiscard]] T read() const {
    T value;
    copy_from_user(&value, address_, sizeof value);
    return value;
  }

  [[nodiscard]] std::vector<T> read(std::size_t count) const {
    std::vector<T> values(count);
    copy_from_user(values.data(), address_, count * sizeof(T));
    return values;
  }

  void write(const T& value) const { copy_to_user(address_, &value, sizeof value); }
  void write(const std::vector<T>& values) const {
    copy_to_user(address_, values.data(), values.size() * sizeof(T));
  }

  /// For a result that the caller need not ask for.
  void offer(const T& value) const {
    if (address_ != 0) write(value);
  }

  /// For a write whose failure the kernel would ignore.
  void try_write(const T& value) const { vmpi_copy(address_, as_word(&value), sizeof value); }

 private:
  Address address_ = 0;
};

/// Throws `too_long` unless the string and its terminator fit in `limit` bytes.
std::string read_string(Address address, std::size_t limit, int too_long);

std::string read_path(Address address);

}  // namespace vmpi::image
