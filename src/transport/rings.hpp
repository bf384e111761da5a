#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "support/flat_map.hpp"
#include "transport/cell.hpp"
#include "transport/courier.hpp"

namespace vmpi::transport {

/// A port's records that travel by RDMA write. A writer asks its peer for a ring of cells, which it
/// then has to itself for good, and fills the cells in turn. The peer polls the next cell of each
/// ring, and now and then says how many it has read. No cell is written again before that.
class Rings {
 public:
  static constexpr std::size_t most_rings = 32;
  static constexpr std::uint64_t ring_cells = 64;

  explicit Rings(Courier& courier) : courier_(courier) {}
  ~Rings() { courier_.endpoint().shut(); }

  /// False if the peer has not granted a ring, or if that is full.
  bool write(int peer, std::span<const std::byte> record);

  /// Takes a request for a ring, a grant or a credit. False if it makes no sense.
  bool read(int peer, const Record& record);

  /// Whether any peer may write to us, and whether `read_arrivals` would find something.
  [[nodiscard]] bool granted() const { return !incoming_.empty(); }
  [[nodiscard]] bool has_arrival() const;

  /// As in Courier, but returns the number of records.
  template <typename Read>
  int read_arrivals(Read read) {
    int records = 0;
    for (Incoming& ring : incoming_) {
      while (const std::optional<Cell::Content> content = ring.next()) {
        ++records;
        const Place from = courier_.peers().place_of(ring.peer);
        if (content->size > content->bytes.size() ||
            !read(from, Record{Kind::data, 0, std::span(content->bytes).first(content->size)})) {
          courier_.blame(from.process, "it wrote a malformed record");
        }
        if (++ring.read % (ring_cells / 2) != 0) continue;
        courier_.tell(ring.peer, Kind::credit, ring.read);
        break;  // or a writer that never pauses would keep us here
      }
    }
    return records;
  }

 private:
  using Ring = std::array<Cell, ring_cells>;

  struct Incoming {
    [[nodiscard]] std::optional<Cell::Content> next() const {
      return (*cells)[read % ring_cells].read(read / ring_cells);
    }
    int peer;
    Ring* cells;
    std::uint64_t read = 0;
  };

  struct Outgoing {
    RemoteAddress ring;
    std::uint64_t written = 0;
    std::uint64_t limit = 0;  ///< for `written`; zero until the grant
  };

  void grant(int peer);

  Courier& courier_;
  std::vector<Ring> area_;  // made at the first request
  Endpoint::Exposure exposure_;
  std::vector<Incoming> incoming_;
  FlatMap<Outgoing> outgoing_;  // by peer
};

}  // namespace vmpi::transport
