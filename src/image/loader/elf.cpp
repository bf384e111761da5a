#include "image/loader/elf.hpp"

#include <elf.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>

namespace vmpi::image {
namespace {

// Keeps sums of sizes and addresses far from overflow.
constexpr std::uint64_t most_elf_size = std::uint64_t{1} << 46;

void expect(bool condition, const char* complaint) {
  if (!condition) throw CallError{ENOEXEC, complaint};
}

void read_exactly(int fd, void* to, std::size_t bytes, std::uint64_t offset) {
  expect(host_call(SYS_pread64, fd, to, bytes, offset) == static_cast<long>(bytes),
         "it is cut short");
}

int protection_of(const Elf64_Phdr& header) {
  return ((header.p_flags & PF_R) != 0 ? PROT_READ : 0) |
         ((header.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
         ((header.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
}

void add_segment(Elf& elf, const Elf64_Phdr& header, std::uint64_t file_size) {
  if (header.p_memsz == 0) return;
  expect(header.p_vaddr < most_elf_size && header.p_memsz < most_elf_size &&
             header.p_filesz <= header.p_memsz,
         "a segment has an impossible size");
  expect(header.p_filesz == 0 ||
             (header.p_offset <= file_size && header.p_filesz <= file_size - header.p_offset),
         "it is cut short");
  expect(header.p_vaddr % page_size == header.p_offset % page_size, "a segment is misaligned");
  expect(header.p_vaddr >= elf.span, "its segments overlap");
  elf.segments.push_back(
      {header.p_vaddr, header.p_offset, header.p_filesz, header.p_memsz, protection_of(header)});
  elf.span = header.p_vaddr + header.p_memsz;
  if (std::has_single_bit(header.p_align) && header.p_align < most_elf_size) {
    elf.alignment = std::max(elf.alignment, header.p_align);
  }
}

std::string read_interpreter(int fd, const Elf64_Phdr& header) {
  expect(header.p_filesz >= 2 && header.p_filesz <= PATH_MAX, "it names no valid interpreter");
  std::string path(header.p_filesz, '\0');
  read_exactly(fd, path.data(), path.size(), header.p_offset);
  expect(path.front() != '\0' && path.back() == '\0', "it names no valid interpreter");
  path.resize(path.find('\0'));
  return path;
}

void count_from_first_segment(Elf& elf, const Elf64_Ehdr& file) {
  expect(!elf.segments.empty(), "it has nothing to load");
  const Address origin = round_down(elf.segments.front().address);
  expect(file.e_entry >= origin && file.e_entry < elf.span, "it has no entry point");
  elf.entry = file.e_entry - origin;
  elf.span = round_up(elf.span) - origin;
  for (Segment& segment : elf.segments) {
    segment.address -= origin;
    if (file.e_phoff >= segment.offset && file.e_phoff - segment.offset < segment.file_size) {
      elf.headers = segment.address + (file.e_phoff - segment.offset);
    }
  }
}

}  // namespace

Elf read_elf(int fd) {
  Elf64_Ehdr file{};
  host_call(SYS_pread64, fd, &file, sizeof file, 0);
  expect(std::memcmp(file.e_ident, ELFMAG, SELFMAG) == 0,
         "it is neither an ELF executable nor a script that starts with #!");
  Elf elf;
  if (file.e_ident[EI_CLASS] != ELFCLASS64 || file.e_machine != EM_X86_64) {
    elf.unfit = "it is not an x86-64 program";
  } else if (file.e_type == ET_EXEC) {
    elf.unfit = "it is not a position-independent executable (link with -pie or -static-pie)";
  }
  if (!elf.unfit.empty()) return elf;
  expect(file.e_type == ET_DYN && file.e_phentsize == sizeof(Elf64_Phdr),
         "it is not an executable");

  struct stat status {};
  checked(host_call(SYS_fstat, fd, &status));
  std::vector<Elf64_Phdr> headers(file.e_phnum);
  read_exactly(fd, headers.data(), headers.size() * sizeof(Elf64_Phdr), file.e_phoff);
  elf.header_count = headers.size();
  for (const Elf64_Phdr& header : headers) {
    if (header.p_type == PT_LOAD) add_segment(elf, header, status.st_size);
    if (header.p_type == PT_INTERP) elf.interpreter = read_interpreter(fd, header);
    if (header.p_type == PT_GNU_STACK) elf.executable_stack = (header.p_flags & PF_X) != 0;
  }
  count_from_first_segment(elf, file);
  return elf;
}

}  // namespace vmpi::image
