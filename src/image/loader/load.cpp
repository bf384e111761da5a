#include "image/loader/load.hpp"

#include <elf.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "image/machine/user.hpp"

namespace vmpi::image {
namespace {

void map_segment(AddressSpace& memory, const ElfFile& file, const Segment& segment, Address base) {
  const Address begin = round_down(base + segment.address);
  const Address data_end = base + segment.address + segment.file_size;
  const Address end = round_up(base + segment.address + segment.memory_size);
  Address zeros = begin;
  if (segment.file_size != 0) {
    zeros = round_up(data_end);
    memory.map({begin, zeros - begin, segment.protection, MAP_PRIVATE | MAP_FIXED | MAP_DENYWRITE,
                file.fd.get(), round_down(segment.offset), file.path});
    if (segment.memory_size > segment.file_size && (segment.protection & PROT_WRITE) != 0) {
      static const std::array<std::byte, page_size> blank{};
      copy_to_user(data_end, blank.data(), zeros - data_end);
    }
  }
  if (zeros < end) {
    memory.map({zeros, end - zeros, segment.protection, MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS});
  }
}

// Makes the calls that ld.so makes for a library, so that both are merged in the same way.
Address map_object(AddressSpace& memory, const ElfFile& file, Address near) {
  const Elf& elf = file.elf;
  const Segment& first = elf.segments.front();
  const Address base =
      memory.map({round_up(near, elf.alignment), elf.span, first.protection & ~PROT_WRITE,
                  MAP_PRIVATE | MAP_DENYWRITE, file.fd.get(), round_down(first.offset), file.path});
  for (const Segment& segment : elf.segments) {
    const bool mapped = &segment == &first && (segment.protection & PROT_WRITE) == 0;
    if (!mapped) map_segment(memory, file, segment, base);
  }
  return base;
}

class StackBuilder {
 public:
  explicit StackBuilder(Address top) : top_(top) {}

  [[nodiscard]] Address top() const { return top_; }
  void skip_to(Address top) { top_ = top; }

  Address push(const void* data, std::size_t bytes) {
    top_ -= bytes;
    copy_to_user(top_, data, bytes);
    return top_;
  }
  Address push(const std::string& text) { return push(text.c_str(), text.size() + 1); }

  /// Returns the strings' addresses, and then a null.
  std::vector<Address> push(const Strings& strings, Span& span) {
    std::vector<Address> addresses(strings.size() + 1);
    span.end = top_;
    for (std::size_t i = strings.size(); i-- > 0;) addresses[i] = push(strings[i]);
    span.begin = top_;
    return addresses;
  }

 private:
  Address top_;
};

// The entries that are the same for a rank as for this process. They are read from the kernel,
// because getauxval gives glibc's own idea of AT_HWCAP.
const std::vector<Address>& inherited_entries() {
  static const std::vector<Address> entries = [] {
    constexpr std::array types{AT_PAGESZ, AT_CLKTCK, AT_HWCAP, AT_HWCAP2, AT_MINSIGSTKSZ, AT_FLAGS,
                               AT_UID,    AT_EUID,   AT_GID,   AT_EGID,   AT_SECURE};
    const std::string bytes = read_host_file("/proc/self/auxv");
    std::vector<Elf64_auxv_t> all(bytes.size() / sizeof(Elf64_auxv_t));
    std::memcpy(all.data(), bytes.data(), all.size() * sizeof(Elf64_auxv_t));
    std::vector<Address> words;
    for (const Elf64_auxv_t& entry : all) {
      if (std::find(types.begin(), types.end(), entry.a_type) == types.end()) continue;
      words.insert(words.end(), {entry.a_type, entry.a_un.a_val});
    }
    return words;
  }();
  return entries;
}

// `entries` are those of the auxiliary vector that do not point into the stack.
void build_stack(Loaded& loaded, Address top, const Executable& executable,
                 const Surroundings& surroundings, const std::vector<Address>& entries) {
  StackBuilder stack(top);
  const Gate& gate = surroundings.gate;
  const Address gate_address = stack.push(gate.words.data(), sizeof gate.words);
  const Address name = stack.push(executable.name);
  const std::vector<Address> environment = stack.push(surroundings.environment, loaded.environment);
  const std::vector<Address> arguments = stack.push(executable.arguments, loaded.arguments);
  const Address platform = stack.push("x86_64");
  const auto random = random_value<std::array<std::uint8_t, 16>>();
  const Address random_address = stack.push(random.data(), random.size());

  std::vector<Address> words{executable.arguments.size()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  words.insert(words.end(), environment.begin(), environment.end());
  const std::size_t before_entries = words.size();
  words.insert(words.end(), entries.begin(), entries.end());
  words.insert(words.end(), inherited_entries().begin(), inherited_entries().end());
  words.insert(words.end(), {AT_EXECFN, name, AT_PLATFORM, platform, AT_RANDOM, random_address,
                             gate.aux_type, gate_address, AT_NULL, 0});

  // Ranks run the same calls, so without this their frames would all share L1 cache sets.
  const std::size_t stagger = top / page_size % 64 * 64;
  const std::size_t bytes = words.size() * sizeof(Address);
  stack.skip_to(round_down(stack.top() - stagger - bytes, 16) + bytes);
  loaded.stack_pointer = stack.push(words.data(), bytes);
  loaded.auxiliary_vector = {stack.top() + before_entries * sizeof(Address), stack.top() + bytes};
}

}  // namespace

void check_strings_fit(const Executable& executable, const Surroundings& surroundings) {
  // The bounds are those of execve(2).
  constexpr std::size_t least = std::size_t{128} << 10;
  constexpr std::size_t most = std::size_t{6} << 20;
  std::size_t bytes = 0;
  for (const Strings* strings : {&executable.arguments, &surroundings.environment}) {
    for (const std::string& text : *strings) bytes += text.size() + 1 + sizeof(Address);
  }
  require(bytes <= std::clamp(surroundings.stack_limit / 4, least, most), E2BIG);
}

Loaded load(AddressSpace& memory, const Executable& executable, const Surroundings& surroundings) {
  const Slot& slot = memory.slot();
  const Elf& elf = executable.program.elf;
  memory.extend_stack(surroundings.stack_limit);
  if (elf.executable_stack) {
    memory.protect(slot.stack_top - page_size, page_size,
                   PROT_READ | PROT_WRITE | PROT_EXEC | PROT_GROWSDOWN);
  }

  const Address base = map_object(memory, executable.program, slot.executable);
  // A program with more static data than its own part of the slot holds has gone elsewhere.
  memory.start_heap(std::max(base + elf.span, slot.executable));
  Loaded loaded;
  loaded.path = executable.program.path;
  loaded.entry = base + elf.entry;
  Address interpreter_base = 0;
  if (executable.interpreter) {
    interpreter_base = map_object(memory, *executable.interpreter, slot.stack_top);
    loaded.entry = interpreter_base + executable.interpreter->elf.entry;
  }
  build_stack(loaded, slot.stack_top, executable, surroundings,
              {AT_SYSINFO_EHDR, surroundings.vdso, AT_PHDR, base + elf.headers, AT_PHENT,
               sizeof(Elf64_Phdr), AT_PHNUM, elf.header_count, AT_BASE, interpreter_base, AT_ENTRY,
               base + elf.entry});
  return loaded;
}

}  // namespace vmpi::image
