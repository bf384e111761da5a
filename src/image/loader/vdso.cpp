#include "image/loader/vdso.hpp"

#include <elf.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/time.h>

#include <cstring>
#include <ctime>

#include "runtime/worker.hpp"

namespace vmpi::image {

struct Stub {
  std::array<std::byte, 56> code;
  Address helper;
};
constexpr std::size_t stub_count = 4;
extern "C" const std::array<Stub, stub_count> vmpi_vdso_stubs;

namespace {

// The helpers run on the rank's stack with the rank's thread pointer, so the libc functions that
// they call are ones that go straight to the kernel's vDSO and cannot fail.
constexpr long declined = -ENOSYS;

// Ticks do not preempt the engine, where a rank that spins on the clock spends most of its time.
// Worker::here would fail on a thread of a forked child, whose thread pointer is in no slot.
bool should_trap() { return static_cast<Worker*>(anchored_worker())->needs_attention(); }

long help_clock_gettime(clockid_t clock, timespec* time) {
  constexpr unsigned shared_clocks = 1U << CLOCK_REALTIME | 1U << CLOCK_MONOTONIC |
                                     1U << CLOCK_MONOTONIC_RAW | 1U << CLOCK_REALTIME_COARSE |
                                     1U << CLOCK_MONOTONIC_COARSE | 1U << CLOCK_BOOTTIME |
                                     1U << CLOCK_TAI;
  const bool shared = clock >= 0 && clock <= CLOCK_TAI && (shared_clocks >> clock & 1) != 0;
  return shared && time != nullptr && !should_trap() ? clock_gettime(clock, time) : declined;
}

long help_gettimeofday(timeval* time, void* zone) {
  return time != nullptr && !should_trap() ? gettimeofday(time, zone) : declined;
}

long help_time(time_t* seconds) { return should_trap() ? declined : time(seconds); }

long help_getcpu(unsigned* cpu, unsigned* node) {
  return should_trap() ? declined : getcpu(cpu, node);
}

// A shared object of one page, with no more than ld.so needs to look up a symbol.
struct VdsoPage {
  Elf64_Ehdr file;
  std::array<Elf64_Phdr, 2> headers;
  std::array<Elf64_Dyn, 7> dynamic;
  std::array<Elf64_Sym, stub_count + 1> symbols;
  struct {
    Elf64_Word buckets = 1;
    Elf64_Word symbols = stub_count + 1;
    Elf64_Word first = stub_count;
    std::array<Elf64_Word, stub_count + 1> next{};
  } hash;
  std::array<char, 128> names;
  alignas(64) std::array<Stub, stub_count> stubs;
};

void describe(VdsoPage& page) {
  std::memcpy(page.file.e_ident, ELFMAG, SELFMAG);
  page.file.e_ident[EI_CLASS] = ELFCLASS64;
  page.file.e_ident[EI_DATA] = ELFDATA2LSB;
  page.file.e_ident[EI_VERSION] = page.file.e_version = EV_CURRENT;
  page.file.e_type = ET_DYN;
  page.file.e_machine = EM_X86_64;
  page.file.e_ehsize = sizeof page.file;
  page.file.e_phoff = offsetof(VdsoPage, headers);
  page.file.e_phentsize = sizeof(Elf64_Phdr);
  page.file.e_phnum = page.headers.size();
  constexpr std::size_t at = offsetof(VdsoPage, dynamic);
  page.headers = {{{PT_LOAD, PF_R | PF_X, 0, 0, 0, sizeof page, sizeof page, page_size},
                   {PT_DYNAMIC, PF_R, at, at, at, sizeof page.dynamic, sizeof page.dynamic, 8}}};
  page.dynamic = {{{DT_SONAME, {1}},
                   {DT_HASH, {offsetof(VdsoPage, hash)}},
                   {DT_SYMTAB, {offsetof(VdsoPage, symbols)}},
                   {DT_SYMENT, {sizeof(Elf64_Sym)}},
                   {DT_STRTAB, {offsetof(VdsoPage, names)}},
                   {DT_STRSZ, {sizeof page.names}},
                   {DT_NULL, {0}}}};
}

void export_stubs(VdsoPage& page) {
  const std::array<std::pair<std::string_view, Address>, stub_count> functions{
      {{"__vdso_clock_gettime", as_word(&help_clock_gettime)},
       {"__vdso_gettimeofday", as_word(&help_gettimeofday)},
       {"__vdso_time", as_word(&help_time)},
       {"__vdso_getcpu", as_word(&help_getcpu)}}};
  Elf64_Word used = 1;
  const auto add_name = [&](std::string_view name) {
    return std::exchange(used, used + name.copy(&page.names.at(used), name.size()) + 1);
  };
  add_name("linux-vdso.so.1");
  page.stubs = vmpi_vdso_stubs;
  for (Elf64_Word i = 0; i < stub_count; ++i) {
    page.stubs[i].helper = functions[i].second;
    page.hash.next[i + 1] = i;
    page.symbols[i + 1] = {.st_name = add_name(functions[i].first),
                           .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                           .st_other = STV_DEFAULT,
                           .st_shndx = 1,  // anything but "undefined" and "absolute"
                           .st_value = offsetof(VdsoPage, stubs) + i * sizeof(Stub),
                           .st_size = sizeof(Stub::code)};
  }
}

// Lazy binding needs the engine's thread pointer, so it must be over before a rank calls.
void bind_libc_functions() {
  timespec precise{};
  timeval rough{};
  unsigned cpu = 0;
  clock_gettime(CLOCK_MONOTONIC, &precise);
  gettimeofday(&rough, nullptr);
  rough.tv_sec = time(nullptr);
  getcpu(&cpu, nullptr);
}

}  // namespace

void map_vdso(Address page) {
  bind_libc_functions();
  checked(host_call(SYS_mmap, page, page_size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
  VdsoPage& contents = *new (reinterpret_cast<void*>(page)) VdsoPage{};
  describe(contents);
  export_stubs(contents);
  checked(host_call(SYS_mprotect, page, page_size, PROT_READ | PROT_EXEC));
}

}  // namespace vmpi::image
