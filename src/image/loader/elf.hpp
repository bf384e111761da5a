#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "image/machine/host.hpp"

namespace vmpi::image {

struct Segment {
  Address address = 0;
  std::uint64_t offset = 0;
  std::size_t file_size = 0;
  std::size_t memory_size = 0;
  int protection = 0;
};

/// What it takes to load an ELF file. Addresses count from the page of its first segment.
struct Elf {
  /// If not empty, why the kernel might run this file but a slot cannot. The rest is then unset.
  std::string unfit;

  std::vector<Segment> segments;  ///< at least one, in order, none overlapping
  std::size_t span = 0;
  std::size_t alignment = page_size;
  Address entry = 0;
  Address headers = 0;
  std::size_t header_count = 0;
  std::string interpreter;
  bool executable_stack = false;
};

/// Throws ENOEXEC, with a reason, if the file is damaged or not ELF.
Elf read_elf(int fd);

}  // namespace vmpi::image
