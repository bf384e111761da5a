#include "runtime/channel.hpp"

#include <cstring>
#include <new>

namespace vmpi {
namespace {

constexpr std::align_val_t chunk_alignment{128};

}  // namespace

Channel::Channel()
    : write_(new_chunk()), write_end_(write_ + chunk_size), read_(write_), read_chunk_(write_) {}

Channel::~Channel() {
  while (has_packet()) {
    const Header& header = *reinterpret_cast<Header*>(read_);
    expected_.store(header.stamp + 1, std::memory_order_relaxed);
    if (header.handler == nullptr) {
      follow();
    } else {
      read_ += header.span;
    }
  }
  delete_chunk(read_chunk_);
  for (auto& spare : spares_) delete_chunk(spare.load());
}

std::byte* Channel::new_chunk() {
  auto* chunk = static_cast<std::byte*>(::operator new(chunk_size + lookahead, chunk_alignment));
  std::memset(chunk, 0, chunk_size);
  return chunk;
}

void Channel::delete_chunk(std::byte* chunk) { ::operator delete(chunk, chunk_alignment); }

void Channel::extend() {
  std::byte* chunk = nullptr;
  for (auto& spare : spares_) {
    chunk = spare.load(std::memory_order_acquire);
    if (chunk == nullptr) continue;
    spare.store(nullptr, std::memory_order_relaxed);
    break;
  }
  if (chunk == nullptr) chunk = new_chunk();

  std::byte* packet = write_;
  std::memcpy(packet + sizeof(Header), &chunk, sizeof chunk);
  write_ = chunk;
  write_end_ = chunk + chunk_size;
  ++chunks_written_;
  stamp(packet, nullptr, cell_size);
}

void Channel::follow() {
  std::byte* finished = read_chunk_;
  std::memcpy(&read_chunk_, read_ + sizeof(Header), sizeof read_chunk_);
  read_ = read_chunk_;
  chunks_read_.fetch_add(1, std::memory_order_relaxed);
  for (auto& spare : spares_) {
    if (spare.load(std::memory_order_relaxed) != nullptr) continue;
    spare.store(finished, std::memory_order_release);
    return;
  }
  delete_chunk(finished);
}

}  // namespace vmpi
