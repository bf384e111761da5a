#include "transport/network.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "runtime/scheduler.hpp"
#include "support/check.hpp"
#include "transport/control_line.hpp"
#include "transport/fabric_port.hpp"
#include "transport/quarantine.hpp"
#include "transport/roll_call.hpp"

namespace vmpi {
namespace {

using namespace std::chrono_literals;
using namespace transport;

/// The fields that each process gives in the two roll calls.
enum Introduction { library_version, worker_total };
enum Card { port_provider, control_provider, piece_size, control_address, first_port_address };

void require_agreement(const std::vector<Fields>& all, int field, const char* what) {
  for (std::size_t process = 1; process < all.size(); ++process) {
    if (all[process].at(field) == all[0].at(field)) continue;
    throw std::runtime_error(fmt::format("process 0 has {} {}, but process {} has {}", what,
                                         all[0][field], process, all[process][field]));
  }
}

/// Over TCP, each pair of workers that talk has a connection, and the usual limit is only 1,024.
void allow_descriptors(int workers, int endpoints) {
  constexpr rlim_t per_endpoint = 16;
  constexpr rlim_t for_others = 512;
  const rlim_t wanted = (workers + 1) * (endpoints + per_endpoint) + for_others;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

struct Network::Parts {
  Fields open(int workers, int endpoints, const NetworkOptions& options);

  int process = 0;
  bool interruptible = false;
  std::size_t largest_piece = SIZE_MAX;
  Directory port_directory;
  Directory control_directory;
  std::optional<Provider> provider;
  std::optional<Provider> tcp;
  std::vector<std::unique_ptr<FabricPort>> ports;
  std::optional<ControlLine> control;  // after the ports, since its handler may count their traffic
  std::optional<AlarmThread> alarms;
};

Fields Network::Parts::open(int workers, int endpoints, const NetworkOptions& options) {
  const Quarantine quarantine(options.one_host);
  allow_descriptors(workers, endpoints);
  provider.emplace(options, endpoints);
  // An shm endpoint cannot wake a sleeper, and a process that is killed may leave one locked.
  if (provider->is_shared_memory()) {
    NetworkOptions over_tcp = options;
    over_tcp.provider = "tcp";
    over_tcp.writes = false;
    tcp.emplace(over_tcp, endpoints);
  }
  const Provider& for_control = tcp ? *tcp : *provider;
  control.emplace(for_control, options, control_directory, process);

  const std::size_t piece =
      std::clamp<std::size_t>(options.largest_piece, 1, provider->info().ep_attr->max_msg_size);
  Fields card = {provider->name(), for_control.name(), std::to_string(piece),
                 control->endpoint().address()};
  const auto report = [this](int culprit, std::string reason) {
    control->report(culprit, std::move(reason));
  };
  for (int worker = 0; worker < workers; ++worker) {
    ports.push_back(std::make_unique<FabricPort>(*provider, options, port_directory,
                                                 Place{process, worker}, report));
    card.push_back(ports.back()->endpoint().address());
  }
  return card;
}

Network::Network(Bootstrap& bootstrap, int workers, const NetworkOptions& options)
    : parts_(std::make_unique<Parts>()) {
  VMPI_CHECK(workers > 0 && options.secret != Secret{});
  parts_->process = bootstrap.process();
  parts_->interruptible = options.interruptible;

  const auto introductions = roll_call(bootstrap, [&] {
    const Quarantine quarantine(options.one_host);
    return Fields{Library::get().version, std::to_string(workers)};
  });
  require_agreement(introductions, library_version, "libfabric");
  int endpoints = 0;
  for (const Fields& fields : introductions) endpoints += std::stoi(fields.at(worker_total));

  const auto cards =
      roll_call(bootstrap, [&] { return parts_->open(workers, endpoints, options); });
  require_agreement(cards, port_provider, "provider");
  require_agreement(cards, control_provider, "provider");
  for (const Fields& card : cards) {
    parts_->largest_piece =
        std::min<std::size_t>(parts_->largest_piece, std::stoull(card.at(piece_size)));
    parts_->control_directory.add_process({card.at(control_address)});
    parts_->port_directory.add_process({card.begin() + first_port_address, card.end()});
  }
  parts_->control->start();
}

Network::~Network() { parts_->control->stop(); }

int Network::process() const { return parts_->process; }
int Network::process_count() const { return parts_->port_directory.process_count(); }
int Network::worker_count(int process) const { return parts_->port_directory.workers()[process]; }
const std::string& Network::provider() const { return parts_->provider->name(); }

void Network::attach(Scheduler& scheduler, RecordReader& reader) {
  VMPI_CHECK(scheduler.worker_count() == worker_count(process()));
  std::vector<AlarmThread::Client> clients;
  for (int index = 0; index < scheduler.worker_count(); ++index) {
    FabricPort& port = *parts_->ports[index];
    port.attach(scheduler.worker(index), reader, parts_->largest_piece);
    clients.push_back({&port.alarm(), &scheduler.worker(index)});
  }
  if (parts_->interruptible) parts_->alarms.emplace(std::move(clients));
}

void Network::listen(ControlHandler& handler) { parts_->control->listen(handler); }

void Network::send(int process, std::string_view message) {
  VMPI_CHECK(process >= 0 && process < process_count());
  parts_->control->send(process, message);
}

Traffic Network::traffic() const {
  Traffic total;
  for (const auto& port : parts_->ports) port->add_to(total);
  return total;
}

bool Network::close() {
  parts_->alarms.reset();
  parts_->control->begin_closing();
  std::optional<bool> outcome;
  for (Time last_busy = Clock::now(); !outcome;) {
    for (const auto& port : parts_->ports) {
      if (port->wind_down()) last_busy = Clock::now();
    }
    const Duration nap = std::clamp<Duration>((Clock::now() - last_busy) / 16, 100us, 20ms);
    outcome = parts_->control->await_outcome(nap);
  }
  parts_->control->stop();
  return *outcome;
}

}  // namespace vmpi
