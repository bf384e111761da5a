// A caller's arrays and strings. `name` is the standard's name for the argument.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "support/error.hpp"

namespace vmpi::api {

/// The pointer may be null if there are no elements.
template <typename T>
std::span<T> required_array(T* pointer, int length, const char* name) {
  if (length < 0) fail(MPI_ERR_ARG, "the length {} of {} is negative", length, name);
  if (length > 0 && pointer == nullptr) fail(MPI_ERR_ARG, "{} is a null pointer", name);
  return {pointer, static_cast<std::size_t>(length)};
}

inline std::string_view required_string(const char* text, const char* name) {
  return required_array(text, 1, name).data();
}

/// A name as MPI keeps it: cut to MPI_MAX_OBJECT_NAME, and without trailing blanks.
inline std::string_view object_name(const char* text, const char* name) {
  const std::string_view kept = required_string(text, name).substr(0, MPI_MAX_OBJECT_NAME - 1);
  return kept.substr(0, kept.find_last_not_of(' ') + 1);
}

/// Copies as much as fits in `room` bytes with a terminator, and returns the length of that.
inline int store_string(std::string_view text, char* to, std::size_t room, const char* name) {
  const std::size_t length = text.copy(required_array(to, 1, name).data(), room - 1);
  to[length] = '\0';
  return static_cast<int>(length);
}

}  // namespace vmpi::api
