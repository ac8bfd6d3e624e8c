#pragma once

#include <cstddef>

namespace weald {

/// A processor overlaps only a few loads that miss every cache, but many more prefetches. A loop
/// over scattered rows runs several times as fast if it asks for them this far ahead.
inline constexpr std::size_t rows_ahead = 128;

/// A node whose rows take no more than this finds them in the cache, where its parent left them.
inline constexpr std::size_t cached_bytes = std::size_t{256} << 10;

/// Into the second-level cache, which keeps more requests in flight than the first.
inline void prefetch_far(const void* address) { __builtin_prefetch(address, 0, 2); }

}  // namespace weald
