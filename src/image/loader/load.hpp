#pragma once

#include <cstdint>

#include "image/images.hpp"
#include "image/loader/executable.hpp"
#include "image/memory/address_space.hpp"

namespace vmpi::image {

struct Span {
  Address begin = 0;
  Address end = 0;
};

/// A program as it was laid out in a slot.
struct Loaded {
  SharedName path;
  Address entry = 0;
  Address stack_pointer = 0;
  Span arguments;
  Span environment;
  Span auxiliary_vector;
};

/// What a program is given besides its own file and arguments.
struct Surroundings {
  const Strings& environment;
  const Gate& gate;
  std::uint64_t stack_limit;
  Address vdso;
};

/// Throws E2BIG if the strings would take too much of a stack.
void check_strings_fit(const Executable& executable, const Surroundings& surroundings);

/// Does to an empty address space what execve does.
Loaded load(AddressSpace& memory, const Executable& executable, const Surroundings& surroundings);

}  // namespace vmpi::image
