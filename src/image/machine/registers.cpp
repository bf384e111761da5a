#include "image/machine/registers.hpp"

#include <asm/hwcap2.h>
#include <cpuid.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstring>

#include "image/machine/assembly.hpp"
#include "support/check.hpp"
#include "support/thread_pointer.hpp"

namespace vmpi::image {
namespace {

struct XsaveLayout {
  std::uint32_t features = 0;
  std::size_t size = 576;  // the legacy area and the header
};

bool has_xsave() {
  std::array<unsigned, 4> words{};
  __cpuid(1, words[0], words[1], words[2], words[3]);
  return (words[2] & bit_OSXSAVE) != 0;
}

XsaveLayout find_xsave_layout() {
  // From x87 to AVX-512, and APX. Protection keys and AMX take system calls that ranks are refused.
  constexpr std::uint32_t kept = 0xffU | 1U << 19;
  XsaveLayout layout;
  if (!has_xsave()) return layout;
  asm("xgetbv" : "=a"(layout.features) : "c"(0) : "edx");
  layout.features &= kept;
  for (unsigned feature = 2; (layout.features >> feature) != 0; ++feature) {
    if ((layout.features >> feature & 1) == 0) continue;
    std::array<unsigned, 4> words{};
    __cpuid_count(0xd, feature, words[0], words[1], words[2], words[3]);
    layout.size = std::max<std::size_t>(layout.size, words[0] + words[1]);
  }
  VMPI_CHECK(layout.size <= sizeof(Registers::Extended));
  return layout;
}

// Not a function's static, whose guard a signal handler must not take.
const XsaveLayout xsave_layout = find_xsave_layout();

}  // namespace

void Registers::capture(const ucontext_t& frame) {
  std::memcpy(general.data(), frame.uc_mcontext.gregs, sizeof general);
  std::memcpy(extended.data(), frame.uc_mcontext.fpregs, xsave_layout.size);
  thread_pointer = vmpi::thread_pointer();
}

void Registers::reset_extended() {
  // An empty header selects the initial state of everything but MXCSR.
  constexpr std::uint32_t default_mxcsr = 0x1f80;
  extended = {};
  std::memcpy(&extended[offsetof(_libc_fpstate, mxcsr)], &default_mxcsr, sizeof default_mxcsr);
}

std::array<std::uint64_t, 17> Registers::in_dwarf_order() const {
  const auto& r = general;
  return {r[REG_RAX], r[REG_RDX], r[REG_RCX], r[REG_RBX], r[REG_RSI], r[REG_RDI],
          r[REG_RBP], r[REG_RSP], r[REG_R8],  r[REG_R9],  r[REG_R10], r[REG_R11],
          r[REG_R12], r[REG_R13], r[REG_R14], r[REG_R15], r[REG_RIP]};
}

void Registers::resume() const {
  vmpi_resume_user(general.data(), extended.data(), thread_pointer, xsave_layout.features);
}

bool registers_are_switchable() {
  return xsave_layout.features != 0 && (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0;
}

}  // namespace vmpi::image
