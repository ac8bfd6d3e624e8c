// Columns of text: which spellings are one category.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/team.h"
#include "read/cells.h"
#include "read/words.h"

namespace weald {

/// Categories, and the index of each word's among them: -1 if it is missing.
struct Categorized {
  Field field;
  std::vector<std::int32_t> code_of_word;
};

/// Sorted categories, each under its commonest spelling.
Categorized find_categories(const Words& words, const std::string& name, const ReadOptions& options,
                            const MissingMarkers& missing, Notes& notes, Team& team);

/// Spells a file's words as a model's categories, where they differ only as `find_categories`
/// allows, or as two spellings of a number do. Other words stay as they are.
class KnownCategories {
 public:
  KnownCategories(const Field& known, std::optional<LetterCase> letter_case);

  Categorized respell(const Words& words, const MissingMarkers& missing) const;

 private:
  const std::string* find(const std::string& text, bool is_marker) const;

  const Field& known_;
  std::optional<LetterCase> letter_case_;
  std::unordered_map<std::string, const std::string*> exact_, loose_;  ///< Null if several.
};

}  // namespace weald
