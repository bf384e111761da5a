#include "transport/transfers.hpp"

#include <algorithm>

#include "runtime/worker.hpp"
#include "transport/shuffle.hpp"

namespace vmpi::transport {
namespace {

/// A ticket is the first piece's serial, and perhaps this bit.
constexpr std::uint64_t needs_clearance = std::uint64_t{1} << 63;

}  // namespace

Transfers::Transfers(Courier& courier, const Secret& secret)
    : courier_(courier), first_tag_(secret[0] ^ secret[1]), limit_(courier.piece_limit()) {}

Transfers::~Transfers() {
  courier_.endpoint().shut();
  while (Transfer* transfer = transfers_.pop()) delete transfer;
}

Transfers::Transfer& Transfers::begin(Operation::Type type, int peer, std::uint64_t serial,
                                      std::span<std::byte> data, Task& done) {
  const std::size_t count = (data.size() - 1) / largest_piece_ + 1;
  auto* transfer = new Transfer{std::vector<Piece>(count), count, done};
  transfers_.push(*transfer);
  ++in_progress_;
  for (Piece& piece : transfer->pieces) {
    piece.transfer = transfer;
    piece.type = type;
    piece.peer = peer;
    piece.tag = first_tag_ + serial++;
    piece.buffer = data.first(std::min(data.size(), largest_piece_));
    data = data.subspan(piece.buffer.size());
  }
  return *transfer;
}

std::uint64_t Transfers::receive(int peer, std::span<std::byte> data, Task& done) {
  const std::uint64_t serial = next_serial_;
  auto& pieces = begin(Operation::Type::receive_piece, peer, serial, data, done).pieces;
  next_serial_ += pieces.size();
  // Half of the queue is kept for requested pieces, which are sure to come, so that senders who
  // take their time hold up nobody.
  const bool crowded =
      posted_ >= limit_ / 2 || (courier_.shuffle() && courier_.shuffle()->one_in(4));
  if (pieces.size() == 1 && !crowded && post(pieces.front())) return serial;
  for (Piece& piece : pieces) unrequested_.emplace(serial_of(piece), &piece);
  return serial | needs_clearance;
}

void Transfers::send(int peer, std::uint64_t ticket, std::span<const std::byte> data, Task& done) {
  const std::span buffer(const_cast<std::byte*>(data.data()), data.size());
  Transfer& transfer =
      begin(Operation::Type::send_piece, peer, ticket & ~needs_clearance, buffer, done);
  for (Piece& piece : transfer.pieces) {
    if ((ticket & needs_clearance) == 0) {
      courier_.send_piece(piece);
    } else {
      uncleared_.emplace(std::pair(peer, serial_of(piece)), &piece);
      tell(Kind::request, piece);
    }
  }
}

bool Transfers::read(int peer, const Record& record) {
  const auto serial = load<std::uint64_t>(record.bytes);
  if (record.kind == Kind::request) {
    const auto entry = unrequested_.extract(serial);
    if (entry.empty()) return false;
    entry.mapped()->peer = peer;  // the sending rank may have moved to another worker
    requested_.push(*entry.mapped());
  } else {
    const auto entry = uncleared_.extract({peer, serial});
    if (entry.empty()) return false;
    courier_.send_piece(*entry.mapped());
  }
  return true;
}

bool Transfers::advance(Worker* worker) {
  bool any = false;
  while (Operation* piece = courier_.take_finished_piece()) {
    any = true;
    if (piece->type == Operation::Type::receive_piece) --posted_;
    Transfer* transfer = static_cast<Piece*>(piece)->transfer;
    if (--transfer->unfinished > 0) continue;
    if (worker != nullptr) worker->add_task(transfer->done);
    transfers_.remove(*transfer);
    delete transfer;
    --in_progress_;
  }
  while (refused() && post(*requested_.first())) tell(Kind::clearance, *requested_.pop());
  return any;
}

bool Transfers::post(Operation& piece) {
  if (!courier_.receive_piece(piece)) return false;
  ++posted_;
  return true;
}

void Transfers::tell(Kind kind, const Operation& piece) {
  courier_.tell(piece.peer, kind, serial_of(piece));
}

}  // namespace vmpi::transport
