#include "onesided/target.hpp"

#include "matching/message.hpp"

namespace vmpi::onesided {

Target::~Target() {
  BlockPool& pool = peers_.endpoint().rank().worker().pool();
  peers_.sequencing.for_each_held([&](Message& message) { message.destroy(pool); });
}

bool Target::accept(Worker& here, const Fragment& fragment) {
  const Route& route = fragment.route;
  if (!peers_.sequencing.admit(route.source, route.sequence)) {
    if (peers_.sequencing.holds(route.source, route.sequence)) return false;
    const Envelope envelope{
        .bytes = std::ssize(fragment.whole), .source = route.source, .sequence = route.sequence};
    peers_.sequencing.hold(Message::make(
        here.pool(), envelope, Buffer::contiguous(fragment.whole.data(), envelope.bytes)));
    return true;
  }
  serve(here, fragment);
  while (Message* held = peers_.sequencing.release(route.source)) {
    serve(here, std::get<Fragment>(*decode(std::span(held->data().base, held->envelope.bytes))));
    held->destroy(here.pool());
  }
  return true;
}

bool Target::holds(const Fragment& fragment) const {
  const auto within = [&](std::int64_t begin, std::int64_t bytes) {
    return regions_.holds(region_, {begin, begin + bytes});
  };
  const Span& span = fragment.span;
  if (regions_.holds(region_, span)) return true;
  // A datatype may skip from one attachment of a dynamic window to another.
  if ((fragment.flags & FragmentRecord::has_gaps) == 0 || !within(span.begin, 1) ||
      !within(span.end - 1, 1)) {
    return false;
  }
  for (const Strip& strip : fragment.places) {
    for (int run = 0; run < strip.count; ++run) {
      if (!within(strip.offset + run * strip.stride, strip.size)) return false;
    }
  }
  return true;
}

void Target::serve(Worker& here, const Fragment& fragment) {
  const int origin = fragment.route.source;
  ReplyRecord reply{
      .transfer = fragment.transfer, .position = fragment.position, .bytes = fragment.bytes};
  if (!holds(fragment)) {
    reply.refused = 1;
    return peers_.send(here, origin, reply);
  }
  const std::int64_t fetched = (fragment.flags & FragmentRecord::fetches) != 0 ? fragment.bytes : 0;
  peers_.send(here, origin, reply, fetched, [&](std::byte* result) {
    switch (fragment.kind) {
      case Access::Kind::put: return scatter(fragment.data.data(), region_.base, fragment.places);
      case Access::Kind::get: return gather(region_.base, fragment.places, result);
      case Access::Kind::update: return update(here, fragment, Buffer::contiguous(result, fetched));
    }
  });
}

void Target::update(Worker& here, const Fragment& fragment, const Buffer& result) {
  const Buffer operand = Buffer::contiguous(fragment.data.data(), std::ssize(fragment.data));
  if (const Strip& first = fragment.places.front(); first.size == fragment.bytes) {
    const Buffer place = Buffer::contiguous(pointer_to(region_.base + first.offset), first.size);
    return regions_.update(here, region_, fragment.update, place, operand, result);
  }
  const Buffer packed = Buffer::contiguous(here.pool().take(fragment.bytes), fragment.bytes);
  {
    const Regions::Exclusion exclusion(regions_, region_);
    gather(region_.base, fragment.places, packed.base);
    fragment.update.apply(packed, operand, result);
    if (fragment.update.kind != Update::Kind::read) {
      scatter(packed.base, region_.base, fragment.places);
    }
  }
  here.pool().give(packed.base, packed.bytes);
}

bool Target::accept(Worker& here, Place from, const BulkRecord& bulk) {
  if (!regions_.holds(region_, bulk.span)) return false;
  const int origin = bulk.route.source;
  const std::span data(pointer_to(region_.base + bulk.span.begin), bulk.span.end - bulk.span.begin);
  const ReplyRecord reply{.transfer = bulk.transfer, .bytes = std::ssize(data)};
  Task& answer = after_bulk(peers_.endpoint().rank(), [this, origin, reply](Worker& worker) {
    peers_.send(worker, origin, reply);
  });
  if (bulk.puts == 0) {
    here.port()->send_bulk(from, bulk.ticket, data, answer);
  } else {
    const std::uint64_t ticket = here.port()->receive_bulk(from, data, answer);
    peers_.send(here, origin, ReadyRecord{.transfer = bulk.transfer, .ticket = ticket});
  }
  return true;
}

}  // namespace vmpi::onesided
