#include "onesided/globals.hpp"

#include <algorithm>
#include <utility>

#include "support/error.hpp"

namespace vmpi::onesided {
namespace {

constexpr int most_unanswered = 128;

const Module* find(const std::vector<Module>& modules, ModuleId id) {
  const Module* found = nullptr;
  for (const Module& module : modules) {
    if (module.id.identity == id.identity && (found == nullptr || module.id.path == id.path)) {
      found = &module;
    }
  }
  return found;
}

}  // namespace

void Globals::open(Worker& here, const Loader& loader) {
  loader_ = loader;
  for (const Early& early : std::exchange(early_, {})) write(here, early.record, early.data);
}

Request& Globals::broadcast(Communicator& communicator, Bytes global) {
  const std::vector<Module> modules = list_modules(*loader_);
  if (modules.empty()) {
    fail(MPI_ERR_OTHER, "the list of loaded files cannot be read; is process_vm_readv forbidden?");
  }
  for (const Module& module : modules) {
    if (!module.has_data(address_of(global.data()) - module.bias, global.size())) continue;
    auto* operation = new PrivateBroadcast(router_, communicator, module, global);
    Request& request = endpoint_.requests().take(*operation, communicator);
    operation->record_.request = request.index;
    return request;
  }
  fail(MPI_ERR_BUFFER,
       "the {} bytes at {} are not within the writable data of the program or of a library",
       global.size(), static_cast<const void*>(global.data()));
}

bool Globals::accept(Worker& here, const Global& global) {
  if (global.sender < 0 || global.sender >= here.scheduler().job_size()) return false;
  if (loader_) {
    write(here, global, global.data);
  } else {
    early_.push_back({global, {global.data.begin(), global.data.end()}});
  }
  return true;
}

void Globals::write(Worker& here, const GlobalRecord& record, Bytes data) {
  GlobalReplyRecord reply{.sender = endpoint_.rank().id(), .request = record.request};
  {
    const EngineScope scope;
    const std::vector<Module> modules = list_modules(*loader_);
    const Module* module = find(modules, record.module);
    if (module != nullptr && module->has_data(record.offset, data.size())) {
      std::ranges::copy(data, pointer_to(module->bias + record.offset));
    } else {
      reply.refused = 1;
    }
  }
  router_.send(here, record.sender, reply);
}

bool Globals::accept(Worker& here, const GlobalReplyRecord& reply) {
  const Request* request = endpoint_.requests().find(reply.request);
  if (request == nullptr || request->kind != Request::Kind::operation) return false;
  auto* broadcast = dynamic_cast<PrivateBroadcast*>(request->operation);
  if (broadcast == nullptr || broadcast->unanswered_ == 0) return false;
  if (reply.refused != 0) {
    broadcast->refused_by_ = std::min(reply.sender, broadcast->refused_by_.value_or(reply.sender));
  }
  --broadcast->unanswered_;
  broadcast->run(here);
  return true;
}

PrivateBroadcast::PrivateBroadcast(Router& router, Communicator& communicator, const Module& module,
                                   Bytes global)
    : router_(router),
      communicator_(communicator),
      record_{.sender = communicator.endpoint().rank().id(),
              .module = module.id,
              .offset = address_of(global.data()) - module.bias},
      path_(module.path),
      global_(global) {}

void PrivateBroadcast::run(Worker& here) {
  while (member_ < communicator_.size() && unanswered_ < most_unanswered) {
    if (member_ == communicator_.rank() || position_ == global_.size()) {
      ++member_;
      position_ = 0;
      continue;
    }
    const Bytes data =
        global_.subspan(position_, std::min<std::size_t>(global_.size() - position_, max_fragment));
    GlobalRecord record = record_;
    record.offset += position_;
    router_.send(here, communicator_.world_rank(member_), record, data.size(),
                 [&](std::byte* trailing) { std::ranges::copy(data, trailing); });
    position_ += data.size();
    ++unanswered_;
  }
  if (unanswered_ == 0) finish(here);
}

}  // namespace vmpi::onesided
