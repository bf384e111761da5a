// Subarrays and distributed arrays. Both are built one dimension at a time, from the one that
// varies fastest, and each step spans the whole of its dimension.
#include <algorithm>
#include <utility>

#include "datatypes/checked.hpp"
#include "datatypes/constructors.hpp"
#include "datatypes/datatype.hpp"

namespace vmpi {
namespace {

std::int64_t next_dimension_count(ArgumentReader& arguments) {
  const std::int64_t dimensions = arguments.next();
  if (dimensions < 1) fail(MPI_ERR_ARG, "the number of dimensions, {}, is below 1", dimensions);
  return dimensions;
}

/// `select(dimension, row)` picks from a dimension whose entries have the type map `row`.
template <typename Select>
TypeMap construct_array(std::span<const std::int64_t> sizes, std::int64_t order, TypeMap row,
                        Select select) {
  if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN) {
    fail(MPI_ERR_ARG, "order {} is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN", order);
  }
  for (std::size_t step = 0; step < sizes.size(); ++step) {
    const std::size_t d = order == MPI_ORDER_C ? sizes.size() - 1 - step : step;
    if (sizes[d] < 0) fail(MPI_ERR_ARG, "dimension {} has the negative size {}", d, sizes[d]);
    const std::int64_t extent = checked::multiply(sizes[d], row.bounds.extent());
    row = select(d, row).resized(0, extent);
  }
  return row;
}

std::int64_t divide_rounding_up(std::int64_t dividend, std::int64_t divisor) {
  return dividend / divisor + (dividend % divisor != 0 ? 1 : 0);
}

/// One dimension of a distributed array. Every distribution is a cyclic one with some block length.
struct Distribution {
  std::int64_t size;
  std::int64_t kind;
  std::int64_t argument;
  std::int64_t processes;

  [[nodiscard]] std::int64_t block_length(std::size_t dimension) const {
    if (kind == MPI_DISTRIBUTE_NONE) return size;
    if (kind != MPI_DISTRIBUTE_BLOCK && kind != MPI_DISTRIBUTE_CYCLIC) {
      fail(MPI_ERR_ARG, "dimension {} has the unknown distribution {}", dimension, kind);
    }
    const std::int64_t least =
        kind == MPI_DISTRIBUTE_BLOCK ? divide_rounding_up(size, processes) : 1;
    if (argument == MPI_DISTRIBUTE_DFLT_DARG) return least;
    if (argument < least) {
      fail(MPI_ERR_ARG, "dimension {} has the distribution argument {}, but needs at least {}",
           dimension, argument, least);
    }
    return std::min(argument, size);
  }
};

/// Blocks `process`, `process + processes` and so on; the dimension's last block may be short.
TypeMap select_cyclic(const TypeMap& row, std::int64_t size, std::int64_t length,
                      std::int64_t process, std::int64_t processes, SequenceStore& store) {
  if (size == 0) return {};
  const std::int64_t extent = row.bounds.extent();
  const std::int64_t full_blocks = size / length;
  Concatenation share;
  if (process < full_blocks) {
    const std::int64_t count = divide_rounding_up(full_blocks - process, processes);
    const std::int64_t stride = count > 1 ? processes * length * extent : 0;
    const TypeMap blocks = row.contiguous(length, store).repeated(count, stride, store);
    share.append(blocks.shifted(process * length * extent));
  }
  if (full_blocks % processes == process) {
    share.append(row.contiguous(size % length, store).shifted(full_blocks * length * extent));
  }
  return std::move(share).finish(store);
}

/// The process grid is row-major whatever the array's order.
std::vector<std::int64_t> grid_coordinates(std::int64_t rank, std::int64_t size,
                                           std::span<const std::int64_t> grid) {
  if (rank < 0 || rank >= size) fail(MPI_ERR_RANK, "rank {} is not in a group of {}", rank, size);
  std::vector<std::int64_t> coordinates(grid.size());
  std::int64_t product = 1;
  for (std::size_t d = grid.size(); d-- > 0;) {
    if (grid[d] < 1) fail(MPI_ERR_ARG, "dimension {} has {} processes", d, grid[d]);
    coordinates[d] = rank / product % grid[d];
    product = checked::multiply(product, grid[d]);
  }
  if (product != size) {
    fail(MPI_ERR_ARG, "the process grid has {} places for a group of {}", product, size);
  }
  return coordinates;
}

}  // namespace

TypeMap construct_subarray(ArgumentReader arguments, const TypeMap& old, SequenceStore& store) {
  const std::int64_t dimensions = next_dimension_count(arguments);
  const auto sizes = arguments.next(dimensions);
  const auto subsizes = arguments.next(dimensions);
  const auto starts = arguments.next(dimensions);
  return construct_array(sizes, arguments.next(), old, [&](std::size_t d, const TypeMap& row) {
    if (subsizes[d] < 0 || starts[d] < 0 || starts[d] > sizes[d] - subsizes[d]) {
      fail(MPI_ERR_ARG, "subsize {} from start {} does not fit in dimension {}, of size {}",
           subsizes[d], starts[d], d, sizes[d]);
    }
    return row.contiguous(subsizes[d], store).shifted(starts[d] * row.bounds.extent());
  });
}

TypeMap construct_darray(ArgumentReader arguments, const TypeMap& old, SequenceStore& store) {
  const std::int64_t group_size = arguments.next();
  const std::int64_t rank = arguments.next();
  const std::int64_t dimensions = next_dimension_count(arguments);
  const auto sizes = arguments.next(dimensions);
  const auto kinds = arguments.next(dimensions);
  const auto kind_arguments = arguments.next(dimensions);
  const auto grid = arguments.next(dimensions);
  const auto coordinates = grid_coordinates(rank, group_size, grid);
  return construct_array(sizes, arguments.next(), old, [&](std::size_t d, const TypeMap& row) {
    const Distribution distribution{sizes[d], kinds[d], kind_arguments[d], grid[d]};
    return select_cyclic(row, sizes[d], distribution.block_length(d), coordinates[d], grid[d],
                         store);
  });
}

}  // namespace vmpi
