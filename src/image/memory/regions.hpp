#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "image/machine/host.hpp"

namespace vmpi::image {

/// A name that many records share.
using SharedName = std::shared_ptr<const std::string>;

/// Pages that were mapped alike.
struct Region {
  enum class Kind : std::uint8_t { anonymous, file, stack, heap, segment };

  Address end = 0;
  int protection = 0;
  Kind kind = Kind::anonymous;
  bool shared = false;
  bool merged = false;  ///< allows more than was asked for, to save mappings
  std::uint64_t offset = 0;
  SharedName path = {};
};

/// A record of what is mapped, by first address. It makes no system calls.
class Regions {
 public:
  using Map = std::map<Address, Region>;

  [[nodiscard]] Map::const_iterator begin() const { return map_.begin(); }
  [[nodiscard]] Map::const_iterator end() const { return map_.end(); }
  [[nodiscard]] std::size_t size() const { return map_.size(); }

  /// The region that holds `address`, as if it began there.
  [[nodiscard]] std::optional<Region> from(Address address) const;

  /// The first address of the region that holds `address`, which one must.
  [[nodiscard]] Address start_of(Address address) const;

  [[nodiscard]] bool is_free(Address begin, Address end) const;

  /// The lowest free range of `length` bytes between the bounds.
  [[nodiscard]] std::optional<Address> find_gap(Address low, Address high,
                                                std::size_t length) const;

  /// Replaces whatever was there.
  void add(Address begin, const Region& region);
  void remove(Address begin, Address end);
  void protect(Address begin, Address end, int protection);

 private:
  [[nodiscard]] Map::const_iterator first_ending_after(Address address) const;
  void split_at(Address address);
  void join_at(Address address);

  Map map_;
};

}  // namespace vmpi::image
