#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>

namespace weald {

inline constexpr std::size_t cache_line = 64;

/// Uninitialised scratch memory, aligned for vectors. Pages cost nothing until they are written.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) { reserve(size); }

  /// Makes room for `size` elements. Growing loses the contents.
  T* reserve(std::size_t size) {
    if (size > capacity_) allocate(size);
    return data_.get();
  }
  T* data() const { return data_.get(); }
  T& operator[](std::size_t index) const { return data_.get()[index]; }
  std::size_t capacity() const { return capacity_; }

 private:
  static constexpr std::size_t huge_page = std::size_t{2} << 20;
  /// In a smaller buffer, whole huge pages would waste too much.
  static constexpr std::size_t least_huge = 3 * huge_page;

  struct Free {
    void operator()(T* data) const { std::free(data); }
  };

  [[gnu::noinline]] void allocate(std::size_t size) {
    const std::size_t alignment = size * sizeof(T) >= least_huge ? huge_page : cache_line;
    const std::size_t bytes = (size * sizeof(T) + alignment - 1) / alignment * alignment;
    data_.reset();
    capacity_ = 0;
    data_.reset(static_cast<T*>(std::aligned_alloc(alignment, bytes)));
    if (!data_) throw std::bad_alloc();
    capacity_ = bytes / sizeof(T);
    // Rows are visited all over a large buffer, and huge pages spare most of the TLB misses.
    if (alignment == huge_page) madvise(data_.get(), bytes, MADV_HUGEPAGE);
  }

  std::unique_ptr<T, Free> data_;
  std::size_t capacity_ = 0;
};

constexpr std::size_t round_up(std::size_t size, std::size_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

}  // namespace weald
