// Stands in for libFuzzer, with any compiler: a fixed series of random inputs. They are mostly
// zeros and small numbers, since that is what lengths and indices that pass a check look like.
#include <cstdint>
#include <random>
#include <vector>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

int main() {
  std::minstd_rand random(1);
  for (int run = 0; run < 200'000; ++run) {
    std::vector<std::uint8_t> input(random() % 4 == 0 ? random() % 80 : random() % 10 * 8);
    const auto sparseness = 2 + random() % 12;
    for (std::uint8_t& byte : input) {
      if (random() % sparseness == 0) byte = random() % (random() % 8 == 0 ? 256 : 10);
    }
    LLVMFuzzerTestOneInput(input.data(), input.size());
  }
}
