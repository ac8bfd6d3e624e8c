// Random streams that are the same on every platform, unlike the standard distributions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace weald {

/// SplitMix64 (Steele, Lea and Flood, 2014). Its state is one word, so every node can have its own.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }

  /// From 0 to `bound - 1`.
  std::size_t below(std::size_t bound) {
    return static_cast<std::size_t>((static_cast<__uint128_t>(next()) * bound) >> 64);
  }

  /// In [0, 1).
  double uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }

  template <class T>
  void shuffle(std::span<T> items) {
    for (std::size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  std::uint64_t state_;
};

/// The seed of an independent stream: for the tree, fold or child numbered `index`.
inline std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t index) {
  return Random(Random(seed).next() ^ index).next();
}

}  // namespace weald
