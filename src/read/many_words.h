// For columns with millions of different texts, such as row ids, where a look-up or a comparison
// of two texts is a cache miss.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/team.h"

namespace weald {

inline constexpr std::size_t words_in_stretch = 1 << 14;

/// Calls `visit(first, end)` on all threads, for stretches that cover 0 to `count`.
void for_each_stretch(Team& team, std::size_t count, const auto& visit) {
  const std::size_t stretches = (count + words_in_stretch - 1) / words_in_stretch;
  team.for_each(stretches, [&](std::size_t index, std::size_t /*worker*/) {
    team.checkpoint();
    visit(index * words_in_stretch, std::min(count, (index + 1) * words_in_stretch));
  });
}

/// True for every hash that occurs twice, and for a few in a thousand of the others.
std::vector<bool> may_repeat(std::span<const std::uint64_t> hashes, Team& team);

/// The indices of up to `limits::categories` texts, in the order of their bytes.
std::vector<std::uint32_t> sorted_order(std::span<const std::string_view> texts, Team& team);

}  // namespace weald
