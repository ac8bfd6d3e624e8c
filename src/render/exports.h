// The writers behind `export_model`. docs/exports.md describes what each one writes.
#pragma once

#include <string>
#include <string_view>

#include "weald/model.h"

namespace weald {

std::string export_json(const Model& model);
std::string export_sql(const Model& model, std::string_view table);
std::string export_c(const Model& model, std::string_view prefix);
std::string export_python(const Model& model);

}  // namespace weald
