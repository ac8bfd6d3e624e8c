// Names, values and conditions in the SQL that SQLite and PostgreSQL share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "render/routes.h"

namespace weald {

std::string sql_name(std::string_view name);
std::string sql_number(double number);
std::string sql_class(const Field& target, std::size_t index);

/// The features that a model tests, each read once from the row `data` into a column of `inputs`.
class SqlInputs {
 public:
  /// Columns keep their features' names only if they need not stand beside others.
  SqlInputs(const Model& model, bool own_names);

  /// `inputs AS (...)`, for a WITH clause.
  std::string definition() const;
  /// The columns, each followed by a comma.
  std::string columns() const;
  std::size_t count() const { return used_.size(); }
  /// True for the cells that pass; false or NULL for the others. Takes a branch's condition.
  std::string test(const Condition& condition) const;

 private:
  std::string column(std::uint32_t feature) const;
  std::string literal(double cell, std::uint32_t feature) const;

  const std::vector<Field>& features_;
  bool own_names_;
  std::vector<CellKind> kinds_;
  std::vector<std::uint32_t> used_;
};

}  // namespace weald
