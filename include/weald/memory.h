// Memory for large arrays.
#pragma once

#include <cstddef>
#include <cstdlib>

namespace weald {

/// Aligned to a cache line, and to be released by `std::free`. It is in huge pages where whole ones
/// fit: they are several times quicker to touch for the first time, and spare most TLB misses.
void* allocate_pages(std::size_t bytes);

template <class T>
struct PageAllocator {
  using value_type = T;

  PageAllocator() = default;
  template <class Other>
  explicit PageAllocator(const PageAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_pages(count * sizeof(T))); }
  void deallocate(T* items, std::size_t /*count*/) { std::free(items); }
  bool operator==(const PageAllocator&) const = default;
};

}  // namespace weald
