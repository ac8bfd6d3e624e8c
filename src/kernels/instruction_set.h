#pragma once

#include <string_view>
#include <vector>

namespace weald::kernels {

/// The names of the instruction sets that this processor has kernels for, best first.
std::vector<std::string_view> instruction_sets();

/// The one in use: the best, up to the ceiling named by the environment variable WEALD_ISA.
/// Call it before dispatching a kernel, as the first call applies that ceiling.
std::string_view instruction_set();

/// Moves the ceiling. For tests: no kernel may be running.
void limit_instruction_set(std::string_view name);

}  // namespace weald::kernels
