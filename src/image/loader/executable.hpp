#pragma once

#include <optional>
#include <string>
#include <vector>

#include "image/loader/elf.hpp"
#include "image/memory/regions.hpp"

namespace vmpi::image {

using Strings = std::vector<std::string>;

struct ElfFile {
  HostFd fd;
  SharedName path;
  Elf elf;
};

/// A program that is ready to be loaded, any number of times.
struct Executable {
  std::string name;   ///< what it was asked for by
  Strings arguments;  ///< with the interpreters of scripts in front
  ElfFile program;
  std::optional<ElfFile> interpreter;

  /// Empty if it can be an image; otherwise the reason why not.
  [[nodiscard]] const std::string& unfit() const { return program.elf.unfit; }
};

/// Finds what execve would run for the file at `path`, which the caller knows as `name`. Relative
/// paths start from the real descriptor `directory`. Throws the error that execve would give.
Executable open_executable(int directory, std::string path, const std::string& name,
                           Strings arguments);

/// How many files a rank that runs this maps at start-up, as its own interpreter tells.
std::size_t count_objects(const Executable& executable, const Strings& environment);

/// The strings as execve takes them.
std::vector<const char*> pointers_to(const Strings& strings);

}  // namespace vmpi::image
