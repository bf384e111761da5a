// Copies with AVX-512's byte masks, which move several small blocks in one load and one store and
// never touch the gaps between them. Each does what it can do well and says how much that was,
// which on other CPUs is nothing.
#pragma once

#include <cstddef>
#include <cstdint>

#include "datatypes/blocks.hpp"

namespace vmpi::masked {

/// Returns how many of the first blocks it copied.
std::int64_t copy_strip(Strip to, Strip from, std::int64_t count, std::int64_t size);

/// These return whether they copied everything; if not, they copied nothing.
bool copy_rows(const Rows& to, const Rows& from, const Sequence& fields, std::int64_t count);
bool copy_runs(Scattered to, Scattered from, const Sequence& sequence, std::size_t first,
               std::size_t last);

}  // namespace vmpi::masked
