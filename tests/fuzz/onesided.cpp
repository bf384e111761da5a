// Records from another process, fed to a rank that has a window open and accesses under way.
// Nothing may crash, or write outside the window or the rank's result buffers.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "matching/remote.hpp"
#include "onesided/agent.hpp"
#include "onesided/window.hpp"

namespace vmpi::onesided {
namespace {

using Words = std::vector<std::uint64_t>;

constexpr ContextId context{5};
constexpr std::int64_t window_bytes = 64;

void require(bool condition) {
  if (!condition) std::abort();
}

/// Memory between margins that must stay as they are.
class Guarded {
 public:
  Guarded() { bytes_.fill(paint); }
  ~Guarded() {
    std::fill_n(data(), window_bytes, paint);
    require(std::ranges::count(bytes_, paint) == std::ssize(bytes_));
  }
  std::byte* data() { return bytes_.data() + margin; }

 private:
  static constexpr std::byte paint{0xa5};
  static constexpr int margin = 256;
  alignas(8) std::array<std::byte, window_bytes + 2 * margin> bytes_{};
};

/// Sends nothing, and ends each bulk transfer at once by touching all of its buffer.
class Sink final : public Port {
 public:
  explicit Sink(Worker& worker) : worker_(worker) { worker.set_port(*this); }

  std::byte* reserve(Place /*to*/, std::size_t bytes) override {
    require(bytes <= max_record);
    return record_.data();
  }
  void publish() override {}
  [[nodiscard]] bool backed_up(Place /*to*/) const override { return false; }
  std::uint64_t receive_bulk(Place /*from*/, std::span<std::byte> data, Task& done) override {
    std::ranges::fill(data, std::byte{1});
    worker_.add_task(done);
    return 0;
  }
  void send_bulk(Place /*to*/, std::uint64_t /*ticket*/, Bytes data, Task& done) override {
    require(std::ssize(data) <= window_bytes);
    worker_.add_task(done);
  }
  bool poll(bool /*urgent*/) override { return false; }
  void sleep(Time /*deadline*/) override {}
  void rouse() override {}

 private:
  Worker& worker_;
  alignas(8) std::array<std::byte, max_record> record_{};
};

/// Rank 0 of a job whose rank 1 is in another process.
struct Process {
  Scheduler scheduler{Layout{.worker_of = {0, 0}, .process_of = {0, 1}}};
  Worker& worker = scheduler.worker(0);
  Sink sink{worker};
  Teams teams{scheduler};
  Router router{scheduler};
  Remote remote{scheduler, router};
  Endpoint endpoint{*scheduler.rank(0), remote};
  SharedGroup group = std::make_shared<const Group>(0, 1, 2);
};

template <typename T>
Words encode(T record, const Words& trailing = {}) {
  if constexpr (requires { record.route; }) record.route = {{}, context, 1, 0};
  Words words(sizeof record / 8);
  std::memcpy(words.data(), &record, sizeof record);
  const RecordHead head{RecordKind::onesided, static_cast<std::uint16_t>(T::verb), 0};
  std::memcpy(words.data(), &head, sizeof head);
  words.insert(words.end(), trailing.begin(), trailing.end());
  return words;
}

/// One sound record of each kind, for the input to damage: no fuzzer guesses a whole one.
std::vector<Words> sound_records() {
  const auto fragment = [](Access::Kind kind, MPI_Op op, std::uint16_t flags,
                           const Words& trailing) {
    return encode(FragmentRecord{.span = {8, 56},
                                 .strips = 1,
                                 .op = number_of(op),
                                 .element = number_of(MPI_LONG),
                                 .kind = kind,
                                 .flags = flags},
                  trailing);
  };
  constexpr std::uint64_t two_longs = std::uint64_t{8} << 32 | 2;
  constexpr std::uint64_t one_long = std::uint64_t{8} << 32 | 1;
  return {fragment(Access::Kind::put, MPI_NO_OP, 2, {8, 40, two_longs, 1, 2}),
          fragment(Access::Kind::get, MPI_NO_OP, 1, {48, 0 - std::uint64_t{40}, two_longs}),
          fragment(Access::Kind::update, MPI_SUM, 3, {8, 16, two_longs, 1, 2}),
          fragment(Access::Kind::update, MPI_OP_NULL, 1, {8, 0, one_long, 1, 2}),
          encode(BulkRecord{.puts = 1, .span = {0, window_bytes}}),
          encode(ReadyRecord{}),
          encode(ReplyRecord{.position = 8, .bytes = 16}, {1, 2}),
          encode(NoteRecord{.note = Note::lock_exclusive}),
          encode(NoteRecord{.note = Note::lock_shared, .target = Epochs::everyone}),
          encode(NoteRecord{.note = Note::unlock_exclusive}),
          encode(GlobalRecord{.sender = 1}, {1}),
          encode(GlobalReplyRecord{.sender = 1})};
}

/// Each four bytes choose a sound record, or else the last one again, and change one of its bytes.
void feed(Process& process, std::span<const std::uint8_t> input) {
  static const std::vector<Words> sound = sound_records();
  Words record = sound.front();
  for (; input.size() >= 4; input = input.subspan(4)) {
    if (input[0] < 2 * sound.size()) record = sound[input[0] % sound.size()];
    const std::span bytes = std::as_writable_bytes(std::span(record));
    if (input[1] != 0) bytes[input[1] * 11 % bytes.size()] = std::byte{input[2]};
    const Bytes cut = bytes.first(bytes.size() - input[3] / 8 % bytes.size());
    const bool accepted = process.router.read(process.worker, {1, 0}, cut);
    process.worker.run_tasks();
    if (!accepted) return;  // the job would have ended
  }
}

void run(std::span<const std::uint8_t> input) {
  static Process& process = *new Process;
  Guarded memory;
  Guarded result;
  const bool dynamic = input.size() % 16 >= 8;
  Regions regions(process.scheduler, *process.group, dynamic);
  regions[0].base = address_of(memory.data());
  regions[0].shape.size = window_bytes;
  if (dynamic) regions.attachments(regions[0]).attach({0, window_bytes});

  Agent agent(process.router, process.endpoint);
  const auto team = process.teams.join(context, [&] { return process.group; });
  Window window(agent, Communicator::make(process.worker, process.endpoint, team), regions);
  window.origin().start(process.worker,
                        {.kind = Access::Kind::get,
                         .target = 1,
                         .place = Buffer::contiguous(nullptr, window_bytes),
                         .span = {0, window_bytes},
                         .result = Buffer::contiguous(result.data(), window_bytes)},
                        nullptr);
  feed(process, input);

  Words raw(input.size() / 8 + 1);
  std::ranges::copy(input, reinterpret_cast<std::uint8_t*>(raw.data()));
  process.router.read(process.worker, {1, 0}, std::as_bytes(std::span(raw)).first(input.size()));
  process.worker.run_tasks();
}

}  // namespace
}  // namespace vmpi::onesided

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  vmpi::onesided::run({data, size});
  return 0;
}
