#include "datatypes/constructors.hpp"

#include <utility>

#include "datatypes/checked.hpp"
#include "datatypes/datatype.hpp"

namespace vmpi {
namespace {

std::int64_t next_count(ArgumentReader& arguments) {
  const std::int64_t count = arguments.next();
  if (count < 0) fail(MPI_ERR_COUNT, "count {} is negative", count);
  return count;
}

std::int64_t next_block_length(ArgumentReader& arguments) {
  const std::int64_t length = arguments.next();
  if (length < 0) fail(MPI_ERR_ARG, "block length {} is negative", length);
  return length;
}

/// The stride counts in `unit` bytes.
TypeMap construct_vector(ArgumentReader arguments, const TypeMap& old, std::int64_t unit,
                         SequenceStore& store) {
  const std::int64_t count = next_count(arguments);
  const TypeMap block = old.contiguous(next_block_length(arguments), store);
  const std::int64_t stride = count > 1 ? checked::multiply(arguments.next(), unit) : 0;
  return block.repeated(count, stride, store);
}

/// Displacements count in `unit` bytes.
TypeMap construct_indexed_block(ArgumentReader arguments, const TypeMap& old, std::int64_t unit,
                                SequenceStore& store) {
  const std::int64_t count = next_count(arguments);
  const TypeMap block = old.contiguous(next_block_length(arguments), store);
  Concatenation whole;
  for (const std::int64_t displacement : arguments.next(count)) {
    whole.append(block.shifted(checked::multiply(displacement, unit)));
  }
  return std::move(whole).finish(store);
}

/// Indexed, hindexed and struct. Displacements count in `unit` bytes.
TypeMap construct_blocks(const Recipe& recipe, std::int64_t unit, SequenceStore& store) {
  ArgumentReader arguments(recipe);
  const std::int64_t count = next_count(arguments);
  const auto lengths = arguments.next(count);
  const auto displacements = arguments.next(count);
  Concatenation whole;
  for (std::int64_t i = 0; i < count; ++i) {
    if (lengths[i] < 0) fail(MPI_ERR_ARG, "block {} has the negative length {}", i, lengths[i]);
    if (lengths[i] == 0) continue;
    const TypeMap& old = recipe.types[recipe.combiner == MPI_COMBINER_STRUCT ? i : 0]->map();
    const TypeMap block = old.contiguous(lengths[i], store);
    whole.append(block.shifted(checked::multiply(displacements[i], unit)));
  }
  return std::move(whole).finish(store);
}

}  // namespace

TypeMap construct(const Recipe& recipe, SequenceStore& store) {
  if (recipe.combiner == MPI_COMBINER_STRUCT) return construct_blocks(recipe, 1, store).padded();

  ArgumentReader arguments(recipe);
  const TypeMap& old = recipe.types.front()->map();
  const std::int64_t extent = old.bounds.extent();
  switch (recipe.combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_F90_INTEGER:
    case MPI_COMBINER_F90_REAL:
    case MPI_COMBINER_F90_COMPLEX: return old;
    case MPI_COMBINER_CONTIGUOUS: return old.contiguous(next_count(arguments), store);
    case MPI_COMBINER_VECTOR: return construct_vector(arguments, old, extent, store);
    case MPI_COMBINER_HVECTOR: return construct_vector(arguments, old, 1, store);
    case MPI_COMBINER_INDEXED: return construct_blocks(recipe, extent, store);
    case MPI_COMBINER_HINDEXED: return construct_blocks(recipe, 1, store);
    case MPI_COMBINER_INDEXED_BLOCK: return construct_indexed_block(arguments, old, extent, store);
    case MPI_COMBINER_HINDEXED_BLOCK: return construct_indexed_block(arguments, old, 1, store);
    case MPI_COMBINER_SUBARRAY: return construct_subarray(arguments, old, store);
    case MPI_COMBINER_DARRAY: return construct_darray(arguments, old, store);
    case MPI_COMBINER_RESIZED: {
      const std::int64_t lower_bound = arguments.next();
      return old.resized(lower_bound, arguments.next());
    }
    default: fail(MPI_ERR_ARG, "{} is not the combiner of a constructor", recipe.combiner);
  }
}

}  // namespace vmpi
