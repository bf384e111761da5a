#include "onesided/modules.hpp"

#include <link.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <functional>
#include <optional>
#include <string_view>

namespace vmpi::onesided {
namespace {

using ProgramHeader = ElfW(Phdr);

/// Bounds what a list or a file that changes under our hands can make us read.
constexpr std::size_t most_modules = 1 << 16;
constexpr std::size_t most_note_bytes = 1 << 10;

/// Returns how many bytes were mapped. The rank may be in the middle of dlclose, which unmaps a
/// file before it takes it off the list, so the kernel does the reading and nothing faults.
std::size_t peek(std::uintptr_t address, void* copy, std::size_t bytes) {
  const iovec to{copy, bytes};
  const iovec from{reinterpret_cast<void*>(address), bytes};
  return std::max<ssize_t>(process_vm_readv(getpid(), &to, 1, &from, 1, 0), 0);
}

template <typename T>
std::optional<T> peek(const void* address) {
  T value;
  if (peek(reinterpret_cast<std::uintptr_t>(address), &value, sizeof value) != sizeof value) {
    return std::nullopt;
  }
  return value;
}

std::string peek_string(const char* address) {
  constexpr std::size_t step =
      256;  // divides the page size, so a piece is all mapped or not at all
  std::string text;
  std::array<char, step> piece{};
  for (auto at = reinterpret_cast<std::uintptr_t>(address); text.size() < PATH_MAX;) {
    const std::size_t bytes = peek(at, piece.data(), step - at % step);
    const std::size_t length = strnlen(piece.data(), bytes);
    text.append(piece.data(), length);
    if (bytes == 0 || length < bytes) break;
    at += bytes;
  }
  return text;
}

std::vector<ProgramHeader> peek_headers(std::uintptr_t address, std::size_t count) {
  std::vector<ProgramHeader> headers(count);
  headers.resize(peek(address, headers.data(), count * sizeof(ProgramHeader)) /
                 sizeof(ProgramHeader));
  return headers;
}

/// A library's first segment starts with its ELF header, at its load bias.
std::vector<ProgramHeader> library_headers(std::uintptr_t bias) {
  const auto header = peek<ElfW(Ehdr)>(reinterpret_cast<const void*>(bias));
  if (!header || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return {};
  return peek_headers(bias + header->e_phoff, header->e_phnum);
}

/// "libm" for "/lib/libm.so.6": what is the same by whichever folder or link a rank found it.
std::string_view stem_of(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path.substr(0, path.find(".so"));
}

Module describe(const link_map& entry, const std::vector<ProgramHeader>& headers) {
  Module module;
  module.path = peek_string(entry.l_name);
  module.bias = entry.l_addr;
  // Its name, its layout, and its notes, among which is its build ID.
  std::string identity(stem_of(module.path));
  for (const ProgramHeader& header : headers) {
    identity.append(reinterpret_cast<const char*>(&header), sizeof header);
    const Module::Range range{header.p_vaddr, header.p_vaddr + header.p_memsz};
    if (header.p_type == PT_LOAD && (header.p_flags & PF_W) != 0) module.writable.push_back(range);
    if (header.p_type == PT_GNU_RELRO) module.protected_after_loading = range;
    if (header.p_type == PT_NOTE) {
      std::array<char, most_note_bytes> notes{};
      identity.append(notes.data(), peek(module.bias + range.begin, notes.data(),
                                         std::min<std::size_t>(header.p_memsz, notes.size())));
    }
  }
  module.id = {std::hash<std::string>()(identity), std::hash<std::string>()(module.path)};
  return module;
}

}  // namespace

bool Module::has_data(std::uint64_t offset, std::uint64_t bytes) const {
  const auto contains = [&](const Range& range) {
    return offset >= range.begin && offset <= range.end && bytes <= range.end - offset;
  };
  return std::ranges::any_of(writable, contains) &&
         (offset >= protected_after_loading.end || offset + bytes <= protected_after_loading.begin);
}

std::vector<Module> list_modules(const Loader& loader) {
  std::vector<Module> modules;
  const auto rendezvous = peek<r_debug>(loader.rendezvous);
  for (auto entry = rendezvous ? peek<link_map>(rendezvous->r_map) : std::nullopt;
       entry && modules.size() < most_modules; entry = peek<link_map>(entry->l_next)) {
    // The program comes first. It need not be position-independent, so its bias says nothing.
    modules.push_back(describe(
        *entry, modules.empty()
                    ? peek_headers(reinterpret_cast<std::uintptr_t>(loader.program_headers),
                                   loader.program_header_count)
                    : library_headers(entry->l_addr)));
  }
  return modules;
}

}  // namespace vmpi::onesided
