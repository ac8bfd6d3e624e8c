#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "command.h"

namespace weald::cli {

std::string program_help(std::span<const std::unique_ptr<Command>> commands);
std::string command_help(const Command& command);
/// `weald predict MODEL DATA [options]`.
std::string usage_line(const Command& command);
/// `; did you mean X?`, or nothing if no known word is close.
std::string suggestion(std::string_view typed, std::span<const std::string> known);

}  // namespace weald::cli
