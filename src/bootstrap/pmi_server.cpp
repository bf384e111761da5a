#include "bootstrap/pmi_server.hpp"

#include <algorithm>
#include <stdexcept>

namespace vmpi::bootstrap {
namespace {

template <typename T>
T required(std::optional<T> value) {
  if (!value) throw std::runtime_error("a PMI request is malformed");
  return *std::move(value);
}

}  // namespace

void PmiServer::receive(int process, std::string_view bytes) {
  readers_[process].add(bytes);
  while (const std::optional<PmiLine> request = readers_[process].next()) serve(process, *request);
}

void PmiServer::serve(int process, const PmiLine& request) {
  const auto reply = [&](const std::string& line) { listener_.reply(process, line); };
  const std::string_view command = required(request.word("cmd"));
  if (command == "init") {
    reply("cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0");
  } else if (command == "get_maxes") {
    reply("cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=1024");
  } else if (command == "get_my_kvsname") {
    reply("cmd=my_kvsname kvsname=vmpi");
  } else if (command == "put") {
    store_[std::string(required(request.word("key")))] = required(request.word("value"));
    reply("cmd=put_result rc=0");
  } else if (command == "get") {
    const auto entry = store_.find(required(request.word("key")));
    reply(entry == store_.end() ? "cmd=get_result rc=-1 msg=no_such_key"
                                : "cmd=get_result rc=0 value=" + entry->second);
  } else if (command == "barrier_in") {
    enter_barrier(process);
  } else if (command == "finalize") {
    listener_.finished(process);
    reply("cmd=finalize_ack");
  } else if (command == "abort") {
    listener_.handed_in(required(request.number("exitcode")), "");
  } else if (command == "verdict") {
    listener_.handed_in(required(request.number("status")),
                        required(from_hex(required(request.word("report")))));
    reply("cmd=verdict_ack");
  } else {
    throw std::runtime_error("a PMI request is unknown");
  }
}

void PmiServer::enter_barrier(int process) {
  listener_.joined(process);
  in_barrier_[process] = true;
  if (std::ranges::count(in_barrier_, false) != 0) return;
  in_barrier_.flip();
  for (int each = 0; each < std::ssize(in_barrier_); ++each) {
    listener_.reply(each, "cmd=barrier_out");
  }
}

}  // namespace vmpi::bootstrap
