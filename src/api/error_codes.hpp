#pragma once

#include <mpi.h>

#include <map>
#include <string>
#include <string_view>

namespace vmpi::api {

/// The error classes and codes that a rank knows: the standard's, and those that it has added.
/// Each predefined code is a class. A code that is not known goes to fail().
class ErrorCodes {
 public:
  [[nodiscard]] static bool predefined(int code);
  [[nodiscard]] bool known(int code) const { return predefined(code) || added_.contains(code); }
  [[nodiscard]] int class_of(int code) const;
  [[nodiscard]] std::string_view text(int code) const;

  /// The value of MPI_LASTUSEDCODE.
  [[nodiscard]] int last() const {
    return added_.empty() ? MPI_ERR_LASTCODE : added_.rbegin()->first;
  }

  int add_class() { return add(last() + 1); }
  int add_code(int error_class);
  void set_text(int code, std::string_view text);

  /// Each of these must have been added, and have no text or codes left.
  void remove_class(int error_class);
  void remove_code(int code);

 private:
  struct Added {
    int error_class;
    std::string text;
  };

  [[nodiscard]] const Added& added(int code) const;
  int add(int error_class);
  void remove(int code);

  std::map<int, Added> added_;
};

}  // namespace vmpi::api
