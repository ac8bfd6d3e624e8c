// The part of a model that is not trees or kept targets: schema, options and notes.
#pragma once

#include <string>
#include <string_view>

#include "weald/model.h"

namespace weald::store {

std::string write_description(const Model& model);
void read_description(std::string_view bytes, Model& model);

}  // namespace weald::store
