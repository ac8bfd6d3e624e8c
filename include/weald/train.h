// Training. The same data and options give the same model, whatever the threads or the processor.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "weald/control.h"
#include "weald/model.h"
#include "weald/options.h"
#include "weald/table.h"

namespace weald {

Model train(const Dataset& data, const Options& options = {}, const Control& control = {});
/// Hands over the model `trees_each` trees at a time, so that it need never be held whole. `merge`
/// makes of the parts what `train` gives.
void train_in_parts(const Dataset& data, const Options& options, std::size_t trees_each,
                    const std::function<void(Model)>& take, const Control& control = {});

/// Throws the OptionError that `train` would, without the data.
void check_options(const Options& options, const Schema& schema);
/// What `max_features`, or its default, comes to.
std::size_t features_per_split(const Options& options, const Schema& schema);

/// Each training row's weight in one tree, such as its bootstrap count. The features are not read.
std::vector<double> tree_weights(const Model& model, std::size_t tree, const Dataset& data);

}  // namespace weald
