#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

#include "weald/table.h"

namespace weald {

/// A column's numbers while it grows. Unlike a vector, it grows by remapping its pages rather than
/// copying them, and leaves new ones to be touched first by the threads that fill them.
class NumberBuffer {
 public:
  double* data() const { return numbers_.get(); }

  void make_room(std::size_t size) {
    if (size > capacity_) reallocate(std::max(size, capacity_ * 2));
  }

  Column release(Field field, std::size_t rows) {
    reallocate(std::max<std::size_t>(rows, 1));
    capacity_ = 0;
    const double* numbers = data();
    return Column::view(std::move(field), numbers, rows, 1, Owner(std::move(numbers_)));
  }

 private:
  struct Free {
    void operator()(double* numbers) const { std::free(numbers); }
  };

  void reallocate(std::size_t capacity) {
    double* old = numbers_.release();
    auto* moved = static_cast<double*>(std::realloc(old, capacity * sizeof(double)));
    numbers_.reset(moved != nullptr ? moved : old);
    if (moved == nullptr) throw std::bad_alloc();
    capacity_ = capacity;
  }

  std::unique_ptr<double, Free> numbers_;
  std::size_t capacity_ = 0;
};

}  // namespace weald
