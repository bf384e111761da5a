#include "datatypes/model.hpp"

#include <array>
#include <functional>

namespace vmpi::test {
namespace {

constexpr std::size_t most_entries = 150;

/// Adds `count` consecutive copies of `part` at `displacement`.
void add(Model& whole, const Model& part, std::int64_t displacement, std::int64_t count = 1) {
  if (part.entries.empty() && !part.marked) return;
  for (; count > 0; --count, displacement += part.extent()) {
    if (!whole.marked && (part.marked || whole.entries.empty())) {
      whole.lower = displacement + part.lower;
      whole.upper = displacement + part.upper;
      whole.marked = part.marked;
    } else if (part.marked == whole.marked) {
      whole.lower = std::min(whole.lower, displacement + part.lower);
      whole.upper = std::max(whole.upper, displacement + part.upper);
    }
    for (const auto& entry : part.entries) {
      whole.entries.push_back({displacement + entry.displacement, entry.size});
    }
  }
}

void mark(Model& model, std::int64_t lower, std::int64_t extent) {
  model.lower = lower;
  model.upper = lower + extent;
  model.marked = true;
}

Numbers join(std::initializer_list<Numbers> parts) {
  Numbers whole;
  for (const Numbers& part : parts) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

/// The cells of an array, in storage order, for which `selects(dimension, index)` always holds.
Model select_cells(const Model& old, const Numbers& sizes, int order,
                   const std::function<bool(std::size_t, std::int64_t)>& selects) {
  std::int64_t cells = 1;
  for (const std::int64_t size : sizes) cells *= size;
  Model model;
  for (std::int64_t cell = 0; cell < cells; ++cell) {
    bool selected = true;
    std::int64_t rest = cell;
    for (std::size_t step = 0; step < sizes.size(); ++step) {
      const std::size_t d = order == MPI_ORDER_C ? sizes.size() - 1 - step : step;
      selected = selected && selects(d, rest % sizes[d]);
      rest /= sizes[d];
    }
    if (selected) add(model, old, cell * old.extent());
  }
  mark(model, 0, cells * old.extent());
  return model;
}

}  // namespace

Numbers Model::byte_displacements(std::int64_t count) const {
  Numbers result;
  for (std::int64_t i = 0; i < count; ++i) {
    for (const Entry& entry : entries) {
      for (std::int64_t byte = 0; byte < entry.size; ++byte) {
        result.push_back(i * extent() + entry.displacement + byte);
      }
    }
  }
  return result;
}

std::int64_t RandomTypes::length() {
  return between(0, 11) == 0 ? between(0, 1) * between(5, 40) : between(1, 4);
}

std::int64_t RandomTypes::spacing(std::int64_t reach) {
  return std::uniform_int_distribution<std::int64_t>(-reach / 3, reach)(spacing_);
}

Model RandomTypes::basic(MPI_Datatype leaf) {
  const std::array handles{MPI_CHAR,        MPI_SHORT,     MPI_INT,       MPI_DOUBLE,
                           MPI_LONG_DOUBLE, MPI_SHORT_INT, MPI_DOUBLE_INT};
  if (leaf == MPI_DATATYPE_NULL) leaf = handles[between(0, handles.size() - 1)];
  const Type type = named(leaf);
  if (leaf == MPI_SHORT_INT) return {type, {{0, 2}, {4, 4}}, 0, 8};
  if (leaf == MPI_DOUBLE_INT) return {type, {{0, 8}, {8, 4}}, 0, 16};
  return {type, {{0, type->size()}}, 0, type->size()};
}

Model RandomTypes::vector(const Model& old) {
  const bool in_bytes = between(0, 1) == 0;
  const std::int64_t count = length();
  const std::int64_t block = length();
  const std::int64_t stride = in_bytes ? block * old.extent() + spacing(30) : block + spacing(9);
  Model model;
  for (std::int64_t i = 0; i < count; ++i) {
    add(model, old, i * stride * (in_bytes ? 1 : old.extent()), block);
  }
  model.type = make(in_bytes ? MPI_COMBINER_HVECTOR : MPI_COMBINER_VECTOR, {count, block, stride},
                    {old.type});
  return model;
}

Model RandomTypes::indexed(const Model& old) {
  const bool in_bytes = between(0, 1) == 0;
  const bool equal = between(0, 1) == 0;
  const std::int64_t count = length();
  const std::int64_t common = length();
  Numbers lengths;
  Numbers displacements;
  Model model;
  for (std::int64_t i = 0, next = 0; i < count; ++i) {
    lengths.push_back(equal ? common : length());
    displacements.push_back(next + spacing(in_bytes ? 12 : 3));
    add(model, old, displacements[i] * (in_bytes ? 1 : old.extent()), lengths[i]);
    next = displacements[i] + lengths[i] * (in_bytes ? old.extent() : 1);
  }
  const int block_combiner = in_bytes ? MPI_COMBINER_HINDEXED_BLOCK : MPI_COMBINER_INDEXED_BLOCK;
  const int combiner = in_bytes ? MPI_COMBINER_HINDEXED : MPI_COMBINER_INDEXED;
  model.type = equal ? make(block_combiner, join({{count, common}, displacements}), {old.type})
                     : make(combiner, join({{count}, lengths, displacements}), {old.type});
  return model;
}

Model RandomTypes::structure(int depth, MPI_Datatype leaf) {
  const std::int64_t count = between(leaf == MPI_DATATYPE_NULL ? 0 : 1, 4);
  Numbers lengths;
  Numbers displacements;
  std::vector<Type> types;
  Model model;
  for (std::int64_t i = 0; i < count; ++i) {
    const Model field = next(depth - 1, leaf);
    lengths.push_back(between(0, 3));
    displacements.push_back(model.upper - field.lower + 4 * spacing(3));
    types.push_back(field.type);
    add(model, field, displacements[i], lengths[i]);
  }
  // Each basic type used here is aligned to its size.
  std::int64_t alignment = 1;
  for (const auto& entry : model.entries) alignment = std::max(alignment, entry.size);
  while (!model.marked && model.extent() % alignment != 0) ++model.upper;
  model.type = make(MPI_COMBINER_STRUCT, join({{count}, lengths, displacements}), types);
  return model;
}

Model RandomTypes::resized(const Model& old) {
  Model model = old;
  const std::int64_t sign = between(0, 7) == 0 ? -1 : 1;
  const std::int64_t lower = spacing(12);
  mark(model, lower, sign * (old.extent() + 4 * spacing(4)));
  model.type = make(MPI_COMBINER_RESIZED, {lower, model.extent()}, {old.type});
  return model;
}

Model RandomTypes::subarray(const Model& old) {
  const std::int64_t dimensions = between(1, 3);
  const int order = between(0, 1) == 0 ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
  Numbers sizes;
  Numbers subsizes;
  Numbers starts;
  for (std::int64_t d = 0; d < dimensions; ++d) {
    subsizes.push_back(between(1, 6));
    starts.push_back(spacing(2));
    sizes.push_back(starts[d] + subsizes[d] + spacing(1));
  }
  Model model = select_cells(old, sizes, order, [&](std::size_t d, std::int64_t index) {
    return index >= starts[d] && index < starts[d] + subsizes[d];
  });
  model.type = make(MPI_COMBINER_SUBARRAY, join({{dimensions}, sizes, subsizes, starts, {order}}),
                    {old.type});
  return model;
}

Model RandomTypes::darray(const Model& old) {
  const std::int64_t dimensions = between(1, 3);
  const int order = between(0, 1) == 0 ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
  Numbers sizes;
  Numbers kinds;
  Numbers arguments;
  Numbers grid;
  Numbers blocks;
  Numbers coordinates;
  std::int64_t processes = 1;
  std::int64_t rank = 0;
  for (std::int64_t d = 0; d < dimensions; ++d) {
    sizes.push_back(between(1, 24 / dimensions));
    kinds.push_back(between(MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_CYCLIC));
    grid.push_back(kinds[d] == MPI_DISTRIBUTE_NONE ? 1 : between(1, 3));
    const std::int64_t extra = between(0, 2);
    blocks.push_back(extra +
                     (kinds[d] == MPI_DISTRIBUTE_CYCLIC ? 1 : (sizes[d] - 1) / grid[d] + 1));
    // The standard ABI's value for the default is also a plausible length.
    if (blocks[d] == MPI_DISTRIBUTE_DFLT_DARG && extra != 0) ++blocks[d];
    arguments.push_back(extra == 0 ? std::int64_t{MPI_DISTRIBUTE_DFLT_DARG} : blocks[d]);
    coordinates.push_back(between(0, grid[d] - 1));
    processes *= grid[d];
    rank = rank * grid[d] + coordinates[d];
  }
  Model model = select_cells(old, sizes, order, [&](std::size_t d, std::int64_t index) {
    return index / blocks[d] % grid[d] == coordinates[d];
  });
  model.type = make(MPI_COMBINER_DARRAY,
                    join({{processes, rank, dimensions}, sizes, kinds, arguments, grid, {order}}),
                    {old.type});
  return model;
}

Model RandomTypes::next(int depth, MPI_Datatype leaf) {
  if (depth == 0) return basic(leaf);
  const std::int64_t choice = between(0, 11);
  if (choice < 3) return structure(depth, leaf);
  Model old = next(depth - 1, leaf);
  if (choice == 3) return resized(old);
  if (choice == 4 || old.entries.size() > most_entries) {
    old.type = make(MPI_COMBINER_DUP, {}, {old.type});
    return old;
  }
  if (choice == 5) return subarray(old);
  if (choice == 6) return darray(old);
  if (choice < 9) return vector(old);
  if (choice < 11) return indexed(old);
  const std::int64_t count = length();
  Model model;
  add(model, old, 0, count);
  model.type = make(MPI_COMBINER_CONTIGUOUS, {count}, {old.type});
  return model;
}

}  // namespace vmpi::test
