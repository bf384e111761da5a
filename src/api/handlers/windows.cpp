// Making, asking about and freeing windows.
#include "api/windows.hpp"

#include <bit>
#include <charconv>
#include <climits>

#include "api/arguments.hpp"
#include "collectives/collective.hpp"

namespace vmpi::api {
namespace {

using onesided::Region;
using onesided::Regions;
using onesided::Shape;

/// The standard's hints. Most permit shortcuts that would save nothing here.
Info default_hints() {
  return {{"no_locks", "false"},
          {"accumulate_ordering", "rar,raw,war,waw"},
          {"accumulate_ops", "same_op_no_op"},
          {"mpi_accumulate_granularity", "0"},
          {"same_size", "false"},
          {"same_disp_unit", "false"},
          {"alloc_shared_noncontig", "false"},
          {"mpi_minimum_memory_alignment", "64"}};
}

std::string_view hint(const Info& hints, std::string_view key) {
  return std::ranges::find(hints, key, &InfoEntry::key)->value;
}

/// Memory in the rank's own image, which moves with it. Null if there is not enough.
void* allocate(const Call& call, std::size_t bytes, std::size_t alignment = 64) {
  void* memory = nullptr;
  const vmpi_services& services = call.self().services;
  call.as_rank(
      [&] { memory = services.allocate(alignment, (bytes + alignment - 1) & -alignment); });
  return memory;
}

void release(const Call& call, void* memory) {
  const vmpi_services& services = call.self().services;
  if (memory != nullptr) call.as_rank([&] { services.release(memory); });
}

std::size_t alignment_of(const Info& hints) {
  const std::string_view text = hint(hints, "mpi_minimum_memory_alignment");
  std::size_t asked = 0;
  std::from_chars(text.begin(), text.end(), asked);
  return std::has_single_bit(asked) && asked <= INT_MAX ? std::max<std::size_t>(asked, 64) : 64;
}

/// Members in one process see each other's shapes in memory. Others have to be told.
Request& exchange_shapes(const Call& call, WindowEntry& entry) {
  Communicator& members = entry.window.communicator();
  if (members.clusters().count() == 1) return start_barrier(call, entry.window);
  entry.shapes.assign(members.size(), entry.window.own_region().shape);
  Arguments gather{
      .kind = Arguments::Kind::allgather,
      .receive = Blocks(Buffer::contiguous(entry.shapes.data(), sizeof(Shape)), sizeof(Shape))};
  gather.send = Blocks(gather.receive[members.rank()]);
  Request& request =
      Collective::make(call.here(), members, call.self().callbacks, std::move(gather), false);
  start_request(call, request);
  return request;
}

int make_window(Call& call, int flavor, void* base, Shape shape, MPI_Info info, MPI_Comm comm,
                void** baseptr, MPI_Win* win) {
  RankState& self = call.self();
  Communicator& parent = call.communicator(comm);
  required(win, "win") = MPI_WIN_NULL;
  if (shape.size < 0) fail(MPI_ERR_SIZE, "the size {} is negative", shape.size);
  if (shape.unit <= 0) fail(MPI_ERR_DISP, "the displacement unit {} is not positive", shape.unit);
  if (flavor == MPI_WIN_FLAVOR_SHARED && parent.clusters().count() > 1) {
    fail(MPI_ERR_RMA_SHARED,
         "the ranks do not share memory: split them with MPI_COMM_TYPE_SHARED first");
  }
  Info hints = default_hints();
  take_hints(call, info, hints);
  const bool allocates = flavor == MPI_WIN_FLAVOR_ALLOCATE && shape.size != 0;
  if (allocates && (base = allocate(call, shape.size, alignment_of(hints))) == nullptr) {
    fail(MPI_ERR_NO_MEM, "{} bytes are not available", shape.size);
  }

  const auto team = self.shared.teams.join(parent.next_context(), [&] { return parent.group(); });
  auto& regions =
      team->annex<Regions>(self.shared.scheduler, *team->group(), flavor == MPI_WIN_FLAVOR_DYNAMIC);
  const Ref members = Communicator::make(call.here(), self.endpoint, team);
  MPI_Win handle =
      self.windows.add(std::make_unique<WindowEntry>(self.agent, members, regions, flavor));
  members->handle = reinterpret_cast<MPI_Comm>(handle);
  members->name = fmt::format("a window of {} ranks", members->size());
  WindowEntry& entry = window_entry(call, handle);
  entry.hints = std::move(hints);
  entry.allocation = allocates ? base : nullptr;
  entry.window.own_region().base = address_of(base);
  entry.window.own_region().shape = shape;
  entry.collective = &exchange_shapes(call, entry);
  return wait_for(call, WindowMaking{handle, comm, baseptr, win});
}

/// Saturates.
std::int64_t total_size(const onesided::Window& window) {
  __int128_t total = 0;
  for (int member = 0; member < window.communicator().size(); ++member) {
    total += window.regions()[member].shape.size;
  }
  return static_cast<std::int64_t>(std::min<__int128_t>(total, INT64_MAX));
}

/// A shared window is one block, in the image of its first member.
void allocate_for_all(const Call& call, WindowEntry& entry) {
  const std::int64_t total = std::max<std::int64_t>(total_size(entry.window), 1);
  entry.allocation = allocate(call, total, alignment_of(entry.hints));
  Address next = address_of(entry.allocation);
  for (int member = 0; next != 0 && member < entry.window.communicator().size(); ++member) {
    Region& region = entry.window.regions()[member];
    region.base = std::exchange(next, next + region.shape.size);
  }
}

bool finish_making(const Call& call, const WindowMaking& wait, Fiber* waiter) {
  WindowEntry& entry = window_entry(call, wait.win);
  const bool shared = entry.flavor == MPI_WIN_FLAVOR_SHARED;
  if (!entry.shapes_known) {
    if (!meet(call, entry, waiter)) return false;
    entry.shapes_known = true;
    if (!entry.shapes.empty()) entry.window.regions().learn(std::exchange(entry.shapes, {}));
    if (shared && entry.window.communicator().rank() == 0) allocate_for_all(call, entry);
  }
  if (shared && !meet(call, entry, waiter)) return false;
  const Address base = entry.window.own_region().base;
  if (shared && base == 0) {
    const std::int64_t total = total_size(entry.window);
    call.self().windows.remove(wait.win);
    fail(MPI_ERR_NO_MEM, "{} bytes are not available", total);
  }
  if (wait.baseptr != nullptr) *wait.baseptr = pointer_to(base);
  *wait.result = wait.win;
  return true;
}

void** checked_baseptr(void* baseptr) { return &required(static_cast<void**>(baseptr), "baseptr"); }

onesided::Attachments& attachments_of(const Call& call, MPI_Win win) {
  const onesided::Window& window = window_entry(call, win).window;
  if (!window.regions().dynamic()) fail(MPI_ERR_RMA_FLAVOR, "the window is not dynamic");
  return window.regions().attachments(window.own_region());
}

}  // namespace

int win_create(Call& call, void* base, MPI_Aint size, MPI_Count disp_unit, MPI_Info info,
               MPI_Comm comm, MPI_Win* win) {
  if (base == nullptr && size > 0) fail(MPI_ERR_BASE, "the base of {} bytes is null", size);
  return make_window(call, MPI_WIN_FLAVOR_CREATE, base, {size, disp_unit}, info, comm, nullptr,
                     win);
}

int win_allocate(Call& call, MPI_Aint size, MPI_Count disp_unit, MPI_Info info, MPI_Comm comm,
                 void* baseptr, MPI_Win* win) {
  return make_window(call, MPI_WIN_FLAVOR_ALLOCATE, nullptr, {size, disp_unit}, info, comm,
                     checked_baseptr(baseptr), win);
}

int win_allocate_shared(Call& call, MPI_Aint size, MPI_Count disp_unit, MPI_Info info,
                        MPI_Comm comm, void* baseptr, MPI_Win* win) {
  return make_window(call, MPI_WIN_FLAVOR_SHARED, nullptr, {size, disp_unit}, info, comm,
                     checked_baseptr(baseptr), win);
}

int win_create_dynamic(Call& call, MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  return make_window(call, MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, {}, info, comm, nullptr, win);
}

bool try_finish(Call& call, const WindowMaking& wait, Fiber* waiter) {
  return blaming(call, call.communicator(wait.parent),
                 [&] { return finish_making(call, wait, waiter); });
}

int win_free(Call& call, MPI_Win* win) {
  window_entry(call, required(win, "win")).window.epochs().check_closed();
  delete_attributes(call, *win);
  return wait_for(call, WindowFreeing{win});
}

bool try_finish(Call& call, const WindowFreeing& wait, Fiber* waiter) {
  WindowEntry& entry = window_entry(call, *wait.win);
  if (!blaming(call, entry.window.communicator(), [&] { return meet(call, entry, waiter); })) {
    return false;
  }
  const auto freed = call.self().windows.remove(std::exchange(*wait.win, MPI_WIN_NULL));
  release(call, freed->allocation);
  release(call, freed->predefined);
  return true;
}

void check_epochs_closed(const Call& call) {
  onesided::Window* open = call.self().agent.find_open_window();
  if (open == nullptr) return;
  call.self().blamed = Ref(&open->communicator());
  fail(MPI_ERR_RMA_SYNC, "{} is still open on {}", open->epochs().describe_open(),
       open->communicator().name);
}

int win_attach(Call& call, MPI_Win win, void* base, MPI_Aint size) {
  onesided::Attachments& attachments = attachments_of(call, win);
  Address end = 0;
  if (size < 0 || __builtin_add_overflow(address_of(base), size, &end)) {
    fail(MPI_ERR_SIZE, "{} is not a possible size", size);
  }
  if (base == nullptr && size > 0) fail(MPI_ERR_BASE, "the base of {} bytes is null", size);
  if (!attachments.attach({address_of(base), end})) {
    fail(MPI_ERR_RMA_ATTACH, "the {} bytes at {} overlap memory that is attached already", size,
         base);
  }
  return MPI_SUCCESS;
}

int win_detach(Call& call, MPI_Win win, const void* base) {
  if (!attachments_of(call, win).detach(address_of(base))) {
    fail(MPI_ERR_BASE, "no memory has been attached at {}", base);
  }
  return MPI_SUCCESS;
}

int win_shared_query(Call& call, MPI_Win win, int rank, MPI_Aint* size, CountOut disp_unit,
                     void* baseptr) {
  const WindowEntry& entry = window_entry(call, win);
  const Communicator& members = entry.window.communicator();
  Regions& regions = entry.window.regions();
  if (regions.dynamic()) fail(MPI_ERR_RMA_FLAVOR, "the window is dynamic");
  if (!disp_unit) fail(MPI_ERR_ARG, "disp_unit is a null pointer");
  const bool shared = entry.flavor == MPI_WIN_FLAVOR_SHARED;
  if (rank == MPI_PROC_NULL) {
    rank = shared ? 0 : members.rank();
    while (shared && rank + 1 < members.size() && regions[rank].shape.size == 0) ++rank;
  }
  check_target(entry.window, rank);
  // In the other flavours a member is free to leave the process, and to take its memory along.
  bool reachable = shared || rank == members.rank();
  // Where it need not adjoin its neighbours, empty memory has no place.
  if (regions[rank].shape.size == 0 && hint(entry.hints, "alloc_shared_noncontig") == "true") {
    reachable = false;
  }
  required(size, "size") = reachable ? regions[rank].shape.size : 0;
  disp_unit.store(regions[rank].shape.unit);
  *checked_baseptr(baseptr) = reachable ? pointer_to(regions[rank].base) : nullptr;
  return MPI_SUCCESS;
}

std::optional<void*> predefined_attribute(const Call& call, MPI_Win win, int keyval) {
  WindowEntry& entry = window_entry(call, win);
  const Region& own = entry.window.own_region();
  if (keyval < MPI_WIN_BASE || keyval > MPI_WIN_MODEL) return std::nullopt;
  if (keyval == MPI_WIN_BASE) return pointer_to(own.base);
  if (entry.predefined == nullptr) {
    void* memory = allocate(call, sizeof *entry.predefined);
    if (memory == nullptr) throw std::bad_alloc();
    const int unit = own.shape.unit <= INT_MAX ? static_cast<int>(own.shape.unit) : MPI_UNDEFINED;
    entry.predefined =
        new (memory) WindowEntry::Predefined{own.shape.size, unit, entry.flavor, MPI_WIN_UNIFIED};
  }
  switch (keyval) {
    case MPI_WIN_SIZE: return &entry.predefined->size;
    case MPI_WIN_DISP_UNIT: return &entry.predefined->disp_unit;
    case MPI_WIN_CREATE_FLAVOR: return &entry.predefined->flavor;
    default: return &entry.predefined->model;
  }
}

int win_get_group(Call& call, MPI_Win win, MPI_Group* group) {
  MPI_Group& result = required(group, "group");
  result = call.add_group(window_entry(call, win).window.communicator().group());
  return MPI_SUCCESS;
}

int win_set_name(Call& call, MPI_Win win, const char* win_name) {
  WindowEntry& entry = window_entry(call, win);
  entry.name = object_name(win_name, "win_name");
  entry.window.communicator().name = fmt::format("the window \"{}\"", entry.name);
  return MPI_SUCCESS;
}

int win_get_name(Call& call, MPI_Win win, char* win_name, int* resultlen) {
  const std::string name = win == MPI_WIN_NULL ? "MPI_WIN_NULL" : window_entry(call, win).name;
  required(resultlen, "resultlen") = store_string(name, win_name, MPI_MAX_OBJECT_NAME, "win_name");
  return MPI_SUCCESS;
}

int win_set_info(Call& call, MPI_Win win, MPI_Info info) {
  take_hints(call, info, window_entry(call, win).hints);
  return MPI_SUCCESS;
}

int win_get_info(Call& call, MPI_Win win, MPI_Info* info_used) {
  MPI_Info& result = required(info_used, "info_used");
  result = call.self().infos.add(std::make_unique<Info>(window_entry(call, win).hints));
  return MPI_SUCCESS;
}

}  // namespace vmpi::api
