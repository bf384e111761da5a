#include "launcher/job/member.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "launcher/job/roster.hpp"
#include "launcher/job/threads.hpp"
#include "launcher/status.hpp"
#include "runtime/scheduler.hpp"

namespace vmpi::launcher {
namespace {

using namespace std::chrono_literals;

/// After a loss: how long to wait for word from process 0, and how long that word has to get out.
constexpr Duration patience_with_coordinator = 2s;
constexpr Duration time_to_spread = 200ms;

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace

Member::Member(Setting setting)
    : setting_(std::move(setting)), ended_(setting_.scheduler.job_size()) {
  Scheduler& scheduler = setting_.scheduler;
  for (int rank = 0; rank < scheduler.job_size(); ++rank) {
    if (scheduler.rank(rank) != nullptr) ranks_.push_back(rank);
  }
  setting_.engine.on_abort = [this](int rank, int code, const std::string& reason) {
    tell(report::Aborted{rank, code, reason});
  };
  if (setting_.network != nullptr) {
    link_.emplace(*setting_.network, scheduler.job_size(),
                  std::bind_front(&Member::note_loss, this));
  } else {
    scheduler.on_idle = [this](bool stalled) {
      if (stalled) coordinator_->outcome().stalled(waits());
    };
  }
  if (scheduler.process() == 0) {
    coordinator_.emplace(scheduler.job_size(), scheduler.process_count(), setting_.console,
                         [this](int process, const Order& order) {
                           process == 0 ? obey(order) : link_->send_order(process, order);
                         });
    if (setting_.console != nullptr) {
      setting_.console->on_broken_pipe = [this] {
        // The console is locked, and a rank that dies of the signal reports to it.
        service_thread([this] { coordinator_->order_all(order::Signal{SIGPIPE}); }).detach();
      };
    }
    threads_.push_back(service_thread([this] { coordinate(); }));
  }
  if (link_) {
    threads_.push_back(service_thread([this] { read_letters(); }));
    setting_.network->listen(*link_);
  }
}

Member::~Member() {
  if (link_) link_->close();
  if (coordinator_) coordinator_->dismiss();
}

void Member::tell(Report report) {
  std::visit(Overloaded{[&](const report::Exited& exit) { ended_[exit.rank] = true; },
                        [&](const report::Aborted& abort) { ended_[abort.rank] = true; },
                        [&](const report::Crashed& crash) { ended_[crash.rank] = true; },
                        [](const auto& /*other*/) {}},
             report);
  if (coordinator_) {
    coordinator_->hear(0, report);
  } else {
    link_->send_report(std::move(report));
  }
}

void Member::exited(int rank, int status) {
  const api::Phase phase = setting_.engine.phase(rank);
  tell(report::Exited{rank, status, phase != api::Phase::before_init,
                      phase == api::Phase::finalized});
}

void Member::read_letters() {
  for (Time next_look = coordinator_ ? Clock::now() : Time::max(); !link_->closed();) {
    if (const std::optional<ControlLink::Letter> letter = link_->receive(next_look)) {
      std::visit(Overloaded{[&](const Report& what) { coordinator_->hear(letter->from, what); },
                            [&](const Order& what) { obey(what); }},
                 letter->message);
    }
    if (Clock::now() < next_look) continue;
    next_look = Clock::now() + ControlHandler::period;
    coordinator_->look_for_stall(take_census(/*with_waits=*/false));
  }
}

void Member::obey(const Order& order) {
  const auto call_roll = [&](const order::RollCall& call) {
    // Counts all, since asking makes the engine forget a rank's polls.
    const auto waiting = std::ranges::count_if(
        ranks_, [&](int rank) { return !ended_[rank] && setting_.engine.waiting(rank); });
    if (waiting > 0 && !call.first) tell(report::Waiting{});
  };
  std::visit(
      Overloaded{
          call_roll, [&](const order::Signal& signal) { setting_.signal_ranks(signal.signal); },
          [&](const order::TakeCensus& census) { tell(take_census(census.with_waits)); },
          [&](const order::Stop& stop) { tell(report::Stopped{setting_.stop(stop.crashed_rank)}); },
          [&](const order::Leave& last) { leave(last); },
          [](const order::Credit& /*the link's business*/) {}},
      order);
}

void Member::coordinate() {
  std::optional<Verdict> verdict = coordinator_->conclude();
  if (!verdict) return;
  if (setting_.console != nullptr) {
    verdict->status = setting_.console->close(verdict->status, verdict->report);
  } else {
    announce(setting_.manager, verdict->status, verdict->report);
  }
  coordinator_->order_all(order::Leave{verdict->status, coordinator_->complete()});
}

void Member::note_loss(const ControlLink::Loss& loss) {
  if (const std::optional<int> status = parting_status_) leave({*status, /*together=*/false});
  if (lost_any_.exchange(true)) return;
  if (coordinator_) {
    return coordinator_->lose_process(fmt::format("lost {}: {}", name(loss.process), loss.reason));
  }
  // If process 0 is out of reach, the process that watches the lost one speaks for this side.
  service_thread([this, loss] {
    const int self = setting_.scheduler.process();
    const bool speaks =
        self == loss.process || self == (loss.process + 1) % setting_.scheduler.process_count();
    std::this_thread::sleep_for(patience_with_coordinator);
    if (speaks) {
      announce(setting_.manager, status::failure,
               fmt::format("{} lost {}: {}", name(self), name(loss.process), loss.reason));
    } else {
      std::this_thread::sleep_for(time_to_spread);
    }
    leave({status::failure, /*together=*/false});
  }).detach();
}

report::Census Member::take_census(bool with_waits) const {
  report::Census census;
  setting_.scheduler.if_stalled([&] {
    const Traffic traffic = setting_.network->traffic();
    census = {traffic.transfers_in_progress == 0, traffic.records_sent, traffic.records_read,
              with_waits ? waits() : std::vector<Wait>()};
  });
  return census;
}

std::vector<Wait> Member::waits() const {
  std::vector<Wait> waits;
  for (const int rank : ranks_) {
    if (!ended_[rank]) waits.push_back({rank, setting_.engine.describe_wait(rank)});
  }
  return waits;
}

std::string Member::name(int process) const {
  return fmt::format("process {} on {}", process, setting_.hosts[process]);
}

/// Does not unwind: tearing down thousands of ranks would only take time.
void Member::leave(const order::Leave& order) {
  if (link_) {
    remove_network_files(getpid());
    if (order.together) {
      parting_status_ = order.status;
      leave_together(*setting_.manager, [this] {
        lost_any_ = true;  // from here on, a process that is gone has merely left
        parting_status_ = std::nullopt;
      });
    } else {
      std::this_thread::sleep_for(time_to_spread);
      setting_.manager->abort(order.status);
    }
  }
  _exit(order.status);
}

}  // namespace vmpi::launcher
