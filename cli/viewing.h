// What `show` and `plot` share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "command.h"
#include "weald/model.h"

namespace weald::cli {

/// Which tree to look at, and how far down.
struct TreeChoice {
  std::optional<std::uint64_t> tree, max_depth;

  void add_options(Command& command, std::string depth_help) {
    command.option("--tree", "N", tree, "This tree of an ensemble, counted from 0");
    command.option("--max-depth", "N", max_depth, std::move(depth_help));
  }

  void note_default(const Model& model, const Console& console) const {
    if (tree || model.trees.size() == 1) return;
    console.note("This is tree 0 of " + std::to_string(model.trees.size()) +
                 "; --tree N picks another.");
  }
};

}  // namespace weald::cli
