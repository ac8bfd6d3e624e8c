#include "kernels/sort.h"

#include <hwy/contrib/sort/vqsort.h>

namespace weald::kernels {

void sort_keys(std::span<std::uint64_t> keys) {
  hwy::Sorter()(keys.data(), keys.size(), hwy::SortAscending());
}

}  // namespace weald::kernels
