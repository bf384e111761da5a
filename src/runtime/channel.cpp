#include "runtime/channel.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

namespace vmpi {
namespace {

constexpr std::align_val_t chunk_alignment{128};

std::size_t chunk_size_for(int workers) {
  constexpr std::size_t kibibyte = 1024;
  return std::clamp(std::bit_floor(512 * kibibyte / workers), 4 * kibibyte, 64 * kibibyte);
}

}  // namespace

Channel::Channel(int workers)
    : chunk_size_(chunk_size_for(workers)),
      write_(new_chunk(chunk_size_).data()),
      write_end_(write_ + chunk_size_),
      read_(write_),
      read_chunk_(write_, chunk_size_) {}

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
  delete_chunk(read_chunk_.data());
  for (auto& spare : spares_) delete_chunk(spare.load());
}

Channel::Chunk Channel::new_chunk(std::size_t bytes) {
  auto* chunk = static_cast<std::byte*>(::operator new(bytes + lookahead, chunk_alignment));
  std::memset(chunk, 0, bytes);
  return {chunk, bytes};
}

void Channel::delete_chunk(std::byte* chunk) { ::operator delete(chunk, chunk_alignment); }

Channel::Chunk Channel::take_chunk(std::size_t span) {
  if (span + cell_size > chunk_size_) return new_chunk(span + cell_size);
  for (auto& spare : spares_) {
    std::byte* chunk = spare.load(std::memory_order_acquire);
    if (chunk == nullptr) continue;
    spare.store(nullptr, std::memory_order_relaxed);
    return {chunk, chunk_size_};
  }
  return new_chunk(chunk_size_);
}

void Channel::extend(std::size_t span) {
  const Chunk chunk = take_chunk(span);
  std::byte* packet = write_;
  new (packet + sizeof(Header)) Chunk(chunk);
  write_ = chunk.data();
  write_end_ = write_ + chunk.size();
  bytes_written_ += chunk.size();
  stamp(packet, nullptr, cell_size);
}

void Channel::follow() {
  const Chunk finished = read_chunk_;
  read_chunk_ = *reinterpret_cast<Chunk*>(read_ + sizeof(Header));
  read_ = read_chunk_.data();
  bytes_read_.fetch_add(read_chunk_.size(), std::memory_order_relaxed);
  for (auto& spare : spares_) {
    if (finished.size() != chunk_size_ || spare.load(std::memory_order_relaxed) != nullptr)
      continue;
    spare.store(finished.data(), std::memory_order_release);
    return;
  }
  delete_chunk(finished.data());
}

}  // namespace vmpi
