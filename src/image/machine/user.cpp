#include "image/machine/user.hpp"

#include <climits>
#include <cstring>

namespace vmpi::image {

std::string read_string(Address address, std::size_t limit, int too_long) {
  std::string text;
  std::array<char, 128> piece{};
  while (true) {
    // An aligned piece never reaches into a page that the string does not.
    const std::size_t size = round_up(address + 1, piece.size()) - address;
    copy_from_user(piece.data(), address, size);
    const std::size_t length = strnlen(piece.data(), size);
    text.append(piece.data(), length);
    require(text.size() < limit, too_long);
    if (length < size) return text;
    address += size;
  }
}

std::string read_path(Address address) { return read_string(address, PATH_MAX, ENAMETOOLONG); }

}  // namespace vmpi::image
