// The entry of the backtrace module, the only part of vmpi that knows libdw.
#pragma once

#include <functional>

#include "image/images.hpp"

namespace vmpi::launcher {

/// Indices into Crash::registers.
inline constexpr int dwarf_sp = 7;
inline constexpr int dwarf_pc = 16;

/// Gives `print` a line for each frame of a rank that crashed in this process, innermost first.
extern "C" [[gnu::visibility("default")]] void vmpi_backtrace(
    const image::Crash& crash, const std::function<void(const char*)>& print);

}  // namespace vmpi::launcher
