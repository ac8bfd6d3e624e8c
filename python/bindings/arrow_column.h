#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "arrow_abi.h"
#include "weald/table.h"

namespace weald::python {

/// `rows` cells of an array, from `first` on. `first` includes the array's own offset.
struct Chunk {
  const ArrowArray* array;
  std::size_t first;
  std::size_t rows;
  Owner owner;
};

/// The chunks end to end. One chunk of floats with no nulls is viewed, not copied.
Column arrow_column(const ArrowSchema& type, const std::string& name,
                    std::span<const Chunk> chunks);

}  // namespace weald::python
