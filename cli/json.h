// The output of --json. This header is slow to compile, so include it in few files.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "output.h"

namespace weald::cli {

/// Keeps its keys in order. NaN and the infinities print as null.
using Json = nlohmann::ordered_json;

inline std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

inline void print_json(const Json& json) { print(json_text(json)); }

}  // namespace weald::cli
