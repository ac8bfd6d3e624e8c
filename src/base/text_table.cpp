#include "base/text_table.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace weald {

std::string format_table(std::vector<TextRow> rows, std::string_view alignment,
                         std::string_view indent) {
  std::vector<std::size_t> widths;
  for (TextRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      std::string& cell = row[column];
      // A name in a file must not break the line or steer the terminal.
      std::replace_if(
          cell.begin(), cell.end(), [](unsigned char byte) { return std::iscntrl(byte); }, ' ');
      widths[column] = std::max(widths[column], display_width(cell));
    }
  }
  std::string text;
  for (const TextRow& row : rows) {
    std::string line(indent);
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - display_width(row[column]), ' ');
      const bool to_right = alignment[std::min(column, alignment.size() - 1)] == 'r';
      line += (to_right ? padding + row[column] : row[column] + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

}  // namespace weald
