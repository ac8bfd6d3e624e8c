#include "base/team.h"

#include <gtest/gtest.h>

#include <stdexcept>

namespace weald {
namespace {

TEST(Team, RunsEachTaskOnceAndOneAtATimeOnEachWorker) {
  for (const int threads : {1, 2, 5}) {
    Team team({.threads = threads});
    std::vector<std::atomic<bool>> busy(team.size());
    // A loop of one task lends its threads to the loop inside it.
    for (std::size_t count = 2; count < 60; ++count) {
      std::vector<int> runs(count);
      team.for_each(count, [&](std::size_t index, std::size_t worker) {
        EXPECT_FALSE(busy.at(worker).exchange(true));
        team.for_each(3, [&](std::size_t, std::size_t inner) { runs[index] += inner == worker; });
        busy[worker] = false;
      });
      EXPECT_EQ(runs, std::vector<int>(count, 3));
    }
  }
}

TEST(Team, AFailureStopsTheOtherTasksAndLeavesTheTeamUsable) {
  Team team({.threads = 3});
  for (const std::size_t failing : {0, 1, 2}) {
    const auto task = [&](std::size_t index, std::size_t) {
      if (index == failing) throw std::range_error("failed");
      for (;; std::this_thread::yield()) team.checkpoint();
    };
    EXPECT_THROW(team.for_each(100, task), std::range_error);
  }
  std::atomic<int> runs = 0;
  team.for_each(10, [&](std::size_t, std::size_t) { ++runs; });
  EXPECT_EQ(runs, 10);
}

TEST(Team, ReportsOnTheCallersThreadWhileOnlyAHelperWorks) {
  const auto caller = std::this_thread::get_id();
  std::atomic<bool> helping = false;
  Team team({.threads = 2, .on_progress = [&](const Progress& progress) {
               EXPECT_EQ(std::this_thread::get_id(), caller);
               EXPECT_EQ(progress.stage, "waiting");
               if (helping && progress.fraction == 0.25) throw std::range_error("cancelled");
             }});
  team.begin_stage("waiting", 4);
  team.advance(1);
  const auto task = [&](std::size_t, std::size_t worker) {
    if (worker != 0) helping = true;
    for (; worker != 0 || !helping; std::this_thread::yield()) team.checkpoint();
  };
  EXPECT_THROW(team.for_each(2, task), std::range_error);
}

}  // namespace
}  // namespace weald
