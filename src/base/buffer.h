#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

#include "weald/memory.h"

namespace weald {

inline constexpr std::size_t cache_line = 64;

constexpr std::size_t round_up(std::size_t size, std::size_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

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
  struct Free {
    void operator()(T* data) const { std::free(data); }
  };

  [[gnu::noinline]] void allocate(std::size_t size) {
    const std::size_t bytes = round_up(size * sizeof(T), cache_line);
    data_.reset();
    capacity_ = 0;
    data_.reset(static_cast<T*>(allocate_pages(bytes)));
    capacity_ = bytes / sizeof(T);
  }

  std::unique_ptr<T, Free> data_;
  std::size_t capacity_ = 0;
};

}  // namespace weald
