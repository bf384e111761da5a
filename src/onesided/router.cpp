#include "onesided/router.hpp"

#include "onesided/agent.hpp"
#include "support/check.hpp"

namespace vmpi::onesided {

bool Router::read(Worker& here, Place from, Bytes bytes) {
  RecordHead head;
  if (bytes.size() < sizeof head || bytes.size() > Port::max_record) return false;
  std::memcpy(&head, bytes.data(), sizeof head);
  if (head.rank < 0 || head.rank >= scheduler_.job_size()) return false;
  const Rank* rank = scheduler_.rank(head.rank);
  if (rank == nullptr) return false;
  if (&rank->worker() == &here) return agents_[head.rank]->read(here, from, bytes);
  send_packet(here, *rank, from, bytes.size(),
              [&](std::byte* copy) { std::memcpy(copy, bytes.data(), bytes.size()); });
  return true;
}

void Router::on_packet(Worker& here, std::byte* body) {
  const Packet& packet = *reinterpret_cast<Packet*>(body);
  const bool well_formed =
      packet.router->read(here, packet.from, {body + sizeof(Packet), packet.bytes});
  VMPI_CHECK(well_formed);
}

}  // namespace vmpi::onesided
