// Columns that line up in a terminal, in any script.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weald {

using TextRow = std::vector<std::string>;

/// `alignment` has an `l` or an `r` for each column, and its last letter serves for any further
/// ones: "lr" suits names followed by figures. A header is just the first row. Rows may be short.
std::string format_table(std::vector<TextRow> rows, std::string_view alignment = "l",
                         std::string_view indent = "");

}  // namespace weald
