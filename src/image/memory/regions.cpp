#include "image/memory/regions.hpp"

#include <algorithm>

namespace vmpi::image {

Regions::Map::const_iterator Regions::first_ending_after(Address address) const {
  const auto next = map_.upper_bound(address);
  return next != map_.begin() && std::prev(next)->second.end > address ? std::prev(next) : next;
}

std::optional<Region> Regions::from(Address address) const {
  const auto found = first_ending_after(address);
  if (found == map_.end() || found->first > address) return std::nullopt;
  Region region = found->second;
  if (region.kind == Region::Kind::file) region.offset += address - found->first;
  return region;
}

Address Regions::start_of(Address address) const { return first_ending_after(address)->first; }

bool Regions::is_free(Address begin, Address end) const {
  const auto found = first_ending_after(begin);
  return found == map_.end() || found->first >= end;
}

std::optional<Address> Regions::find_gap(Address low, Address high, std::size_t length) const {
  for (auto next = first_ending_after(low); next != map_.end(); ++next) {
    if (next->first >= low && next->first - low >= length) break;
    low = next->second.end;
  }
  if (low > high || high - low < length) return std::nullopt;
  return low;
}

void Regions::add(Address begin, const Region& region) {
  remove(begin, region.end);
  map_.emplace(begin, region);
  join_at(region.end);
  join_at(begin);
}

void Regions::remove(Address begin, Address end) {
  split_at(begin);
  split_at(end);
  map_.erase(map_.lower_bound(begin), map_.lower_bound(end));
}

void Regions::protect(Address begin, Address end, int protection) {
  for (Address next = begin; next < end;) {
    std::optional<Region> region = from(next);
    if (!region) return;  // as mprotect does
    region->end = std::min(region->end, end);
    region->protection = protection;
    region->merged = false;
    add(next, *region);
    next = region->end;
  }
}

void Regions::split_at(Address address) {
  const std::optional<Region> tail = from(address);
  if (!tail) return;
  const auto [added, is_new] = map_.emplace(address, *tail);
  if (is_new) std::prev(added)->second.end = address;
}

void Regions::join_at(Address address) {
  const auto upper = map_.find(address);
  if (upper == map_.end() || upper == map_.begin()) return;
  auto& [begin, low] = *std::prev(upper);
  const Region& high = upper->second;
  const bool alike = low.protection == high.protection && low.kind == high.kind && !low.shared &&
                     !high.shared && low.merged == high.merged && low.path == high.path;
  const bool continues =
      low.kind != Region::Kind::file || low.offset + address - begin == high.offset;
  if (low.end != address || !alike || !continues) return;
  low.end = high.end;
  map_.erase(upper);
}

}  // namespace vmpi::image
