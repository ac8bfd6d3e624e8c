#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <functional>
#include <vector>

#include "base/team.h"
#include "weald/error.h"

namespace weald {

/// `Team::for_each`, but of several complaints it throws that of the lowest task, so that the
/// message does not depend on the threads. Tasks that `is_large` picks have loops of their own. If
/// they are too few to fill the threads, they run one by one, and share out those loops.
inline void for_each_in_order(Team& team, std::size_t count, const Team::Task& task,
                              const std::function<bool(std::size_t)>& is_large = {}) {
  std::vector<std::size_t> alone;
  for (std::size_t index = 0; is_large && index < count; ++index) {
    if (is_large(index)) alone.push_back(index);
  }
  if (alone.size() >= team.size()) alone.clear();

  std::vector<std::exception_ptr> complaints(count);
  const auto attempt = [&](std::size_t index, std::size_t worker) {
    try {
      task(index, worker);
    } catch (const DataError&) {
      complaints[index] = std::current_exception();
    }
  };
  team.for_each(count, [&](std::size_t index, std::size_t worker) {
    if (!std::binary_search(alone.begin(), alone.end(), index)) attempt(index, worker);
  });
  for (const std::size_t index : alone) attempt(index, team.worker());
  for (const std::exception_ptr& complaint : complaints) {
    if (complaint) std::rethrow_exception(complaint);
  }
}

}  // namespace weald
