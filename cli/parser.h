#pragma once

#include <span>

#include "command.h"

namespace weald::cli {

/// Hands the arguments that follow the command's name to its parameters, or throws a UsageError.
/// Returns false if they ask for help instead.
bool parse_arguments(const Command& command, std::span<char* const> arguments);

}  // namespace weald::cli
