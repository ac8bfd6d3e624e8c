// Training. The same data and options give the same model, whatever the threads or the processor.
#pragma once

#include "weald/control.h"
#include "weald/model.h"
#include "weald/options.h"
#include "weald/table.h"

namespace weald {

Model train(const Dataset& data, const Options& options = {}, const Control& control = {});

}  // namespace weald
