#include "onesided/window.hpp"

#include <algorithm>

#include "onesided/agent.hpp"
#include "support/error.hpp"

namespace vmpi::onesided {
namespace {

/// A datatype may skip from one attachment to another.
bool covers_each_run(const Attachments& attachments, const Buffer& place) {
  for (std::int64_t position = 0; position < place.bytes; position += max_fragment) {
    const std::int64_t bytes = std::min(max_fragment, place.bytes - position);
    for (const Run& run : list_runs(place, position, bytes)) {
      if (!attachments.cover({run.address, run.address + run.bytes})) return false;
    }
  }
  return true;
}

}  // namespace

Window::Window(Agent& agent, Ref<Communicator> communicator, Regions& regions)
    : communicator_(std::move(communicator)),
      regions_(regions),
      row_(communicator_->endpoint().rank().scheduler().place_of(agent.rank().id()).worker),
      agent_(agent),
      peers_(agent.router(), *communicator_),
      origin_(peers_, /*checked=*/!regions.dynamic()),
      target_(peers_, regions, own_region()) {
  agent_.add(*this);
}

Window::~Window() { agent_.remove(*this); }

void Window::check_range_slowly(const Region& region, const Access& access) const {
  const auto [begin, end] = access.span;
  if (!regions_.dynamic()) {
    fail(MPI_ERR_RMA_RANGE, "bytes {} to {} are outside the window of rank {}, which has {} bytes",
         begin, end, access.target, region.shape.size);
  }
  if (begin >= 0 && (!region.in_this_process() || regions_.holds(region, access.span) ||
                     (access.place.type != nullptr &&
                      covers_each_run(regions_.attachments(region), access.place)))) {
    return;
  }
  fail(MPI_ERR_RMA_RANGE, "addresses {:#x} to {:#x} are outside the attached memory of rank {}",
       begin, end, access.target);
}

int Window::claim_widely(Worker& here, int target, Note note) {
  if (target != Epochs::everyone) {
    peers_.send(here, target, NoteRecord{.note = note, .target = target});
    return 1;
  }
  const int processes = communicator_->clusters().count();
  if (locks(note)) return lock_processes(here, processes);
  for (int cluster = 0; cluster < processes; ++cluster) claim_process(here, cluster, note);
  return 0;
}

// One at a time, and every origin in the same order. Otherwise two origins could each hold a
// process and wait in the other's, behind writers that wait for them.
int Window::lock_processes(Worker& here, int remaining) {
  const int processes = communicator_->clusters().count();
  while (remaining > 0 && claim_process(here, processes - remaining, Note::lock_shared))
    --remaining;
  return remaining;
}

bool Window::claim_process(Worker& here, int cluster, Note note) {
  // The first member in a process stands for all that are there.
  const int first = communicator_->clusters().firsts()[cluster];
  if (regions_[first].in_this_process()) {
    return claim_here(here, {communicator_->rank(), Locks::all, row_}, locks(note));
  }
  peers_.send(here, first, NoteRecord{.note = note, .target = Epochs::everyone});
  return false;
}

void Window::announce_grants(Worker& here) {
  for (const Locks::Claim& claim : granted_) {
    const int target = claim.slot == Locks::all ? Epochs::everyone : regions_.member_in(claim.slot);
    peers_.send(here, claim.origin, NoteRecord{.note = Note::grant, .target = target});
  }
  granted_.clear();
}

void Window::post(Worker& here, std::span<const int> origins, bool tells_them) {
  epochs_.post(static_cast<int>(origins.size()));
  if (!tells_them) return;
  for (const int origin : origins) peers_.send(here, origin, NoteRecord{.note = Note::post});
}

void Window::complete(Worker& here) {
  for (const int target : epochs_.complete()) {
    peers_.send(here, target, NoteRecord{.note = Note::complete});
  }
}

bool Window::accept(Worker& here, Place /*from*/, const Fragment& fragment) {
  return is_remote(fragment.route.source) && target_.accept(here, fragment);
}

bool Window::accept(Worker& here, Place from, const BulkRecord& bulk) {
  return is_remote(bulk.route.source) && target_.accept(here, from, bulk);
}

bool Window::accept(Worker& here, Place from, const ReadyRecord& ready) {
  return origin_.accept(here, from, ready);
}

bool Window::accept(Worker& here, Place /*from*/, const Reply& reply) {
  return origin_.accept(here, reply);
}

bool Window::accept(Worker& here, Place /*from*/, const NoteRecord& record) {
  if (!is_member(record.route.source)) return false;
  if (record.note == Note::post) {
    epochs_.note_post(record.route.source);
  } else if (record.note == Note::complete) {
    epochs_.note_complete();
  } else if (record.note == Note::grant) {
    Epochs::Lock* lock = epochs_.find_lock(record.target);
    if (lock == nullptr || lock->grants_due == 0) return false;
    lock->grants_due = lock_processes(here, lock->grants_due - 1);
  } else {
    return accept_claim(here, record);
  }
  communicator_->endpoint().notify(here);
  return true;
}

bool Window::accept_claim(Worker& here, const NoteRecord& record) {
  const int origin = record.route.source;
  const bool all = record.target == Epochs::everyone;
  const Locks::Claim claim{origin, all ? Locks::all : own_region().slot, row_,
                           is_exclusive(record.note)};
  const bool locking = locks(record.note);
  if (!is_remote(origin) || (all ? claim.exclusive : record.target != communicator_->rank()) ||
      (!locking && !regions_.locks().may_hold(claim))) {
    return false;
  }
  if (claim_here(here, claim, locking) && locking) {
    granted_.push_back(claim);
    announce_grants(here);
  }
  return true;
}

}  // namespace vmpi::onesided
