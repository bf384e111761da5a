#include "transport/endpoint.hpp"

#include <poll.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "transport/shared_files.hpp"

// libfabric 2 deprecates wait sets, which are used only with a provider that it no longer has.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace vmpi::transport {
namespace {

constexpr std::size_t deepest_queue = 512;
constexpr int completions_per_read = 32;

void check(long result, const char* call) { Library::get().check(result, call); }

/// Calls a function that opens an object, and owns the result.
template <typename Object>
void open(Owned<Object>& owner, const char* call, auto function, auto* parent, auto* attributes) {
  Object* object = nullptr;
  check(function(parent, attributes, &object, nullptr), call);
  owner.reset(object);
}

/// A signal may cut short a system call inside the provider.
int code_of(long result) { return result == -FI_EINTR ? FI_EAGAIN : static_cast<int>(-result); }

/// In shm, packets that wait for a receive use up the same entries as receives do, until read.
int receive_code_of(long result) { return result == -FI_ENOMEM ? FI_EAGAIN : code_of(result); }

}  // namespace

Endpoint::Endpoint(const Provider& provider, bool always_register)
    : provider_(provider),
      registers_(always_register || (info().domain_attr->mr_mode & FI_MR_LOCAL) != 0),
      inject_size_(info().tx_attr->inject_size),
      send_limit_(static_cast<int>(std::min(info().tx_attr->size, deepest_queue))),
      receive_limit_(static_cast<int>(std::min(info().rx_attr->size, deepest_queue))),
      // Leading zeros in the format are bits that the provider keeps. TCP also keeps the first.
      tag_mask_(UINT64_MAX >> std::clamp(std::countl_zero(info().ep_attr->mem_tag_format), 1, 32)) {
  open(domain_, "fi_domain", fi_domain, &provider.fabric(), &info());
  open_queue();
  fi_av_attr table{};
  table.type = info().domain_attr->av_type;
  open(addresses_, "fi_av_open", fi_av_open, domain_.get(), &table);
  open(endpoint_, "fi_endpoint", fi_endpoint, domain_.get(), &info());
  if (provider.is_shared_memory()) {
    std::string name = new_shared_file_name();
    check(fi_setname(&endpoint_->fid, name.data(), name.size() + 1), "fi_setname");
  }
  check(fi_ep_bind(endpoint_.get(), &addresses_->fid, 0), "fi_ep_bind");
  check(fi_ep_bind(endpoint_.get(), &queue_->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind");
  check(fi_enable(endpoint_.get()), "fi_enable");
}

void Endpoint::open_queue() {
  fi_cq_attr attributes{};
  attributes.size = send_limit_ + receive_limit_;
  attributes.format = FI_CQ_FORMAT_MSG;
  if (provider_.waiting() == Provider::Waiting::wait_set) {
    fi_wait_attr set{FI_WAIT_FD, 0};
    fid_wait* opened = nullptr;
    check(fi_wait_open(&provider_.fabric(), &set, &opened), "fi_wait_open");
    wait_set_.reset(opened);
    attributes.wait_obj = FI_WAIT_SET;
    attributes.wait_set = opened;
  } else if (provider_.waiting() == Provider::Waiting::descriptor) {
    attributes.wait_obj = FI_WAIT_FD;
  }
  open(queue_, "fi_cq_open", fi_cq_open, domain_.get(), &attributes);
  if (attributes.wait_obj != FI_WAIT_NONE) {
    check(fi_control(&queue_->fid, FI_GETWAIT, &wait_descriptor_), "fi_control");
  }
}

std::string Endpoint::address() const {
  std::string address(1024, '\0');
  std::size_t size = address.size();
  check(fi_getname(&endpoint_->fid, address.data(), &size), "fi_getname");
  return address.substr(0, size);
}

int Endpoint::resolve(const std::string& address, fi_addr_t& resolved) {
  const int count = fi_av_insert(addresses_.get(), address.data(), 1, &resolved, 0, nullptr);
  if (count == 1) return 0;
  resolved = FI_ADDR_NOTAVAIL;
  return count < 0 ? code_of(count) : FI_EADDRNOTAVAIL;
}

int Endpoint::register_memory(std::span<std::byte> memory, std::uint64_t access, std::uint64_t key,
                              Owned<fid_mr>& region) {
  fid_mr* opened = nullptr;
  int result =
      fi_mr_reg(domain_.get(), memory.data(), memory.size(), access, 0, key, 0, &opened, nullptr);
  Owned<fid_mr> owner(result == 0 ? opened : nullptr);
  if (result == 0 && (info().domain_attr->mr_mode & FI_MR_ENDPOINT) != 0) {
    result = fi_mr_bind(opened, &endpoint_->fid, 0);
    if (result == 0) result = fi_mr_enable(opened);
  }
  if (result == 0) region = std::move(owner);
  return code_of(result);
}

int Endpoint::enroll(Operation& operation) {
  if (!registers_ || operation.region) return 0;
  // A buffer that is only sent may be read-only. A packet is reused for all purposes.
  const std::uint64_t access = operation.type == Operation::Type::send_piece
                                   ? FI_SEND
                                   : FI_SEND | FI_RECV | (provider_.writes() ? FI_WRITE : 0);
  return register_memory(operation.buffer, access, next_key_++, operation.region);
}

Endpoint::Exposure Endpoint::expose(std::span<std::byte> memory) {
  // Nothing but the key guards the memory. Its top bit keeps it apart from the keys of `enroll`.
  std::uint64_t key = 0;
  if (getentropy(&key, sizeof key) != 0) return {};
  const auto key_bytes = std::clamp<std::size_t>(info().domain_attr->mr_key_size, 1, sizeof key);
  key = (key | std::uint64_t{1} << 63) >> 8 * (sizeof key - key_bytes);

  Exposure exposure;
  if (register_memory(memory, FI_REMOTE_WRITE, key, exposure.region) != 0) return {};
  exposure.start.key = fi_mr_key(exposure.region.get());
  if ((info().domain_attr->mr_mode & FI_MR_VIRT_ADDR) != 0)
    exposure.start.address = reinterpret_cast<std::uintptr_t>(memory.data());
  return exposure;
}

int Endpoint::inject(const Operation& packet, fi_addr_t to) {
  const std::span bytes = packet.buffer;
  if (packet.type != Operation::Type::write)
    return code_of(fi_inject(endpoint_.get(), bytes.data(), bytes.size(), to));
  return code_of(fi_inject_write(endpoint_.get(), bytes.data(), bytes.size(), to,
                                 packet.target.address, packet.target.key));
}

int Endpoint::post(Operation& operation, fi_addr_t to) {
  if (const int error = enroll(operation)) return error;
  fid_ep* endpoint = endpoint_.get();
  void* data = operation.buffer.data();
  const std::size_t size = operation.buffer.size();
  void* region = operation.region ? fi_mr_desc(operation.region.get()) : nullptr;
  const std::uint64_t tag = operation.tag & tag_mask_;
  switch (operation.type) {
    case Operation::Type::send_packet:
      return code_of(fi_send(endpoint, data, size, region, to, &operation));
    case Operation::Type::send_piece:
      return code_of(fi_tsend(endpoint, data, size, region, to, tag, &operation));
    case Operation::Type::write:
      return code_of(fi_write(endpoint, data, size, region, to, operation.target.address,
                              operation.target.key, &operation));
    case Operation::Type::receive_packet:
      return receive_code_of(fi_recv(endpoint, data, size, region, FI_ADDR_UNSPEC, &operation));
    case Operation::Type::receive_piece:
      return receive_code_of(
          fi_trecv(endpoint, data, size, region, FI_ADDR_UNSPEC, tag, 0, &operation));
  }
  return FI_EINVAL;
}

int Endpoint::collect(Operations& ended) {
  const auto end = [&](void* context, int error, std::size_t received) {
    Operation& operation = *static_cast<Operation*>(context);
    operation.error = error;
    operation.received = received;
    ended.push(operation);
  };
  while (true) {
    fi_cq_msg_entry entries[completions_per_read];
    const ssize_t count = fi_cq_read(queue_.get(), entries, completions_per_read);
    if (count == -FI_EAVAIL) {
      fi_cq_err_entry entry{};
      if (fi_cq_readerr(queue_.get(), &entry, 0) != 1) return 0;
      const int error = entry.err != 0 ? std::abs(entry.err) : FI_EOTHER;
      if (entry.op_context == nullptr) return error;
      end(entry.op_context, error, 0);
      continue;
    }
    if (count < 0) return code_of(count) == FI_EAGAIN ? 0 : code_of(count);
    for (const auto& entry : std::span(entries, count)) {
      if (entry.op_context != nullptr) end(entry.op_context, 0, entry.len);
    }
    if (count < completions_per_read) return 0;
  }
}

bool Endpoint::may_block() {
  if (wait_set_) return fi_wait(wait_set_.get(), 0) != 0;
  fid* queue = &queue_->fid;
  return !wakes() || fi_trywait(&provider_.fabric(), &queue, 1) != -FI_EAGAIN;
}

bool Endpoint::wait(const Bell& bell, Duration limit) {
  pollfd watched[] = {{bell.number(), POLLIN, 0}, {wait_descriptor_, POLLIN, 0}};
  const timespec timeout = to_timespec(limit);
  return ppoll(watched, std::size(watched), &timeout, nullptr) > 0 && watched[0].revents != 0;
}

}  // namespace vmpi::transport
