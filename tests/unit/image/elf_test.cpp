#include "image/loader/elf.hpp"

#include <doctest/doctest.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <random>

namespace vmpi::image {
namespace {

// The headers of this test's own executable, in a sparse file of its size.
class Specimen {
 public:
  Specimen() : original_(open_host_file("/proc/self/exe", O_RDONLY)) {
    REQUIRE(pread(original_.get(), head.data(), head.size(), 0) == head.size());
    size = lseek(original_.get(), 0, SEEK_END);
    header().e_type = ET_DYN;
  }

  Elf64_Ehdr& header() { return *reinterpret_cast<Elf64_Ehdr*>(head.data()); }

  Elf read() {
    const HostFd file(memfd_create("specimen", 0));
    REQUIRE(write(file.get(), head.data(), head.size()) == head.size());
    REQUIRE(ftruncate(file.get(), size) == 0);
    return read_elf(file.get());
  }

  std::string complaint() {
    try {
      return read().unfit;
    } catch (const CallError& error) {
      CHECK(error.number == ENOEXEC);
      return error.reason;
    }
  }

  alignas(Elf64_Ehdr) std::array<char, 2048> head{};
  off_t size = 0;

 private:
  HostFd original_;
};

void check_loadable(const Elf& elf, std::uint64_t file_size) {
  REQUIRE(!elf.segments.empty());
  CHECK(elf.segments.front().address < page_size);
  CHECK(elf.entry < elf.span);
  CHECK(elf.headers < elf.span);
  Address end = 0;
  for (const Segment& segment : elf.segments) {
    CHECK(segment.address >= end);
    CHECK(segment.address % page_size == segment.offset % page_size);
    CHECK(segment.file_size <= segment.memory_size);
    CHECK((segment.file_size == 0 || segment.offset + segment.file_size <= file_size));
    end = segment.address + segment.memory_size;
  }
  CHECK(round_up(end) == elf.span);
}

TEST_CASE("an executable's segments and interpreter are found") {
  Specimen specimen;
  const Elf elf = specimen.read();
  check_loadable(elf, specimen.size);
  CHECK(access(elf.interpreter.c_str(), X_OK) == 0);
  CHECK(elf.header_count == specimen.header().e_phnum);
}

TEST_CASE("what cannot be an image is named") {
  Specimen specimen;
  std::string expected;
  SUBCASE("fixed addresses") {
    specimen.header().e_type = ET_EXEC;
    expected = "position-independent";
  }
  SUBCASE("another processor") {
    specimen.header().e_machine = EM_AARCH64;
    expected = "x86-64";
  }
  SUBCASE("a truncated file") {
    specimen.size = 5000;
    expected = "cut short";
  }
  SUBCASE("text") {
    specimen.head[0] = 'x';
    expected = "neither";
  }
  CHECK(specimen.complaint().find(expected) != std::string::npos);
}

TEST_CASE("damaged headers are refused, or still describe something loadable") {
  std::mt19937_64 random(1);
  int accepted = 0;
  constexpr int trials = 5000;
  for (int trial = 0; trial < trials; ++trial) {
    CAPTURE(trial);
    Specimen specimen;
    const std::size_t headers =
        specimen.header().e_phoff + specimen.header().e_phnum * sizeof(Elf64_Phdr);
    for (std::size_t changes = 1 + random() % 4; changes > 0; --changes) {
      const std::array<std::uint64_t, 4> words{0, ~(random() % 8192), random(), random() % 8192};
      const std::size_t width = std::size_t{1} << random() % 4;
      std::memcpy(&specimen.head[round_down(random() % headers, width)], &words[random() % 4],
                  width);
    }
    if (random() % 16 == 0) specimen.size = random() % specimen.size;
    if (!specimen.complaint().empty()) continue;
    check_loadable(specimen.read(), specimen.size);
    ++accepted;
  }
  CHECK(accepted > trials / 10);
  CHECK(accepted < trials * 9 / 10);
}

}  // namespace
}  // namespace vmpi::image
