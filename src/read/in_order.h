#pragma once

#include <cstddef>
#include <exception>

#include <vector>

#include "base/team.h"
#include "weald/error.h"

namespace weald {

/// `Team::for_each`, but of several complaints it throws that of the lowest task, so that the
/// message does not depend on the threads.
inline void for_each_in_order(Team& team, std::size_t count, const Team::Task& task) {
  std::vector<std::exception_ptr> complaints(count);
  team.for_each(count, [&](std::size_t index, std::size_t worker) {
    try {
      task(index, worker);
    } catch (const DataError&) {
      complaints[index] = std::current_exception();
    }
  });
  for (const std::exception_ptr& complaint : complaints) {
    if (complaint) std::rethrow_exception(complaint);
  }
}

}  // namespace weald
