#include "kernels/sort.h"

#include <hwy/contrib/sort/vqsort.h>

namespace weald::kernels {
namespace {

const hwy::Sorter& sorter() {
  thread_local const hwy::Sorter sorter;
  return sorter;
}

}  // namespace

void sort_keys(std::span<std::uint32_t> keys) {
  sorter()(keys.data(), keys.size(), hwy::SortAscending());
}

void sort_keys(std::span<std::uint64_t> keys) {
  sorter()(keys.data(), keys.size(), hwy::SortAscending());
}

}  // namespace weald::kernels
