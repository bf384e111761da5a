// The type map that each of the standard's constructors defines. Bad arguments throw an Error.
#pragma once

#include "datatypes/recipe.hpp"
#include "datatypes/type_map.hpp"

namespace vmpi {

TypeMap construct(const Recipe& recipe, SequenceStore& store);

TypeMap construct_subarray(ArgumentReader arguments, const TypeMap& old, SequenceStore& store);
TypeMap construct_darray(ArgumentReader arguments, const TypeMap& old, SequenceStore& store);

}  // namespace vmpi
