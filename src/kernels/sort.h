#pragma once

#include <cstdint>
#include <span>

namespace weald::kernels {

/// Highway's vectorised quicksort, rising.
void sort_keys(std::span<std::uint64_t> keys);

}  // namespace weald::kernels
