// Exit statuses of vmpirun's own, and how it tells the user about them.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace vmpi::launcher {

namespace status {
inline constexpr int failure = 1;
inline constexpr int usage = 2;
inline constexpr int not_executable = 126;
inline constexpr int not_found = 127;

constexpr int killed_by(int signal) { return 128 + signal; }

/// The kernel keeps eight bits of a status. A failure must not become success on the way.
constexpr int of_code(int code) { return code != 0 && code % 256 == 0 ? failure : code & 255; }
}  // namespace status

/// A one-line reason why the job cannot start.
class Refusal : public std::runtime_error {
 public:
  Refusal(int status, const std::string& reason) : std::runtime_error(reason), status_(status) {}
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

/// Whose name starts each message.
inline std::string_view speaker = "vmpirun";

/// `text` as a line from vmpirun.
std::string message(std::string_view text);

/// Writes that line to standard error.
void say(std::string_view text);

/// The exit status of a job that cannot start.
int status_for(const std::exception& reason);

/// Says why the job cannot start, and returns that status.
int refuse(const std::exception& reason);

/// The user's `text` in quotes, cut short and with unprintable bytes escaped.
std::string quote(std::string_view text);

/// Such as "SIGSEGV (Segmentation fault)".
std::string describe_signal(int signal);

/// Says that a signal killed `who`. Empty if the user knows that already.
std::string describe_death(std::string_view who, int signal);

/// Such as "No such file or directory".
std::string describe_errno(int error);

}  // namespace vmpi::launcher
