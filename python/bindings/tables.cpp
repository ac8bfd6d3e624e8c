#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <tuple>
#include <unordered_set>

#include "arrays.h"
#include "weald/error.h"
#include "weald/schema.h"

namespace weald::python {
namespace {

using namespace nb::literals;

template <class Floats>
Numbers numbers_of(const Floats& array) {
  if (array.dtype() == nb::dtype<float>()) return static_cast<const float*>(array.data());
  if (array.dtype() == nb::dtype<double>()) return static_cast<const double*>(array.data());
  throw nb::type_error("expected an array of float32 or float64");
}

template <class... Arrays>
Owner keeping(const Arrays&... arrays) {
  return std::make_shared<const std::tuple<Arrays...>>(arrays...);
}

Sparse checked_sparse(const Floats1D& values, const Packed<std::int32_t>& indices,
                      const Packed<std::int64_t>& starts, std::size_t rows, std::size_t columns,
                      bool by_row) {
  const SparseMatrix matrix{numbers_of(values),
                            {indices.data(), indices.size()},
                            {starts.data(), starts.size()},
                            rows,
                            columns};
  const auto [lines, line_length] = by_row ? std::pair(rows, columns) : std::pair(columns, rows);
  const auto is_inside = [length = line_length](std::int32_t index) {
    return index >= 0 && std::cmp_less(index, length);
  };
  if (starts.size() != lines + 1 || matrix.starts.front() != 0 ||
      !std::is_sorted(matrix.starts.begin(), matrix.starts.end()) ||
      std::cmp_greater(matrix.starts.back(), std::min(values.size(), indices.size())) ||
      (values.size() > 1 && values.stride(0) != 1) ||
      !std::all_of(indices.data(), indices.data() + matrix.starts.back(), is_inside)) {
    throw DataError("the sparse matrix is malformed: its indices do not fit its shape");
  }
  return {matrix, by_row, keeping(values, indices, starts)};
}

bool is_blank(const Column& column) {
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (!std::isnan(column[row])) return false;
  }
  return true;
}

/// Columns are matched by name, so a repeated name could silently pick the wrong one.
Table with_distinct_names(Table table) {
  std::unordered_set<std::string_view> names;
  for (const Column& column : table.columns()) {
    if (table.named() && !names.insert(column.name()).second) {
      throw DataError("X has more than one column named '" + column.name() + "'; rename them");
    }
  }
  return table;
}

/// Sorts each column's categories and drops unused ones, after making categories of `more`.
Table tidied(const Table& table, const std::vector<std::size_t>& more) {
  std::vector<Column> columns = table.columns();
  std::vector<bool> listed(columns.size());
  for (const std::size_t index : more) listed.at(index) = true;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    Column& column = columns[index];
    if (listed[index] || column.field().is_categorical()) column = column.as_categorical();
  }
  return Table(std::move(columns), table.named());
}

std::pair<Table, std::vector<std::string>> matched(const Schema& schema, const Table& table) {
  std::vector<UnseenCategories> unseen;
  Table features = match_features(schema, table, &unseen);
  std::vector<std::string> messages;
  messages.reserve(unseen.size());
  for (const UnseenCategories& column : unseen) messages.push_back(column.message());
  return {std::move(features), std::move(messages)};
}

void bind_schemas(nb::module_& module) {
  nb::enum_<ColumnType>(module, "ColumnType")
      .value("numeric", ColumnType::numeric)
      .value("categorical", ColumnType::categorical)
      .value("date", ColumnType::date);
  nb::enum_<LabelKind>(module, "LabelKind")
      .value("text", LabelKind::text)
      .value("integer", LabelKind::integer)
      .value("real", LabelKind::real)
      .value("boolean", LabelKind::boolean);
  nb::class_<Field>(module, "Field")
      .def(nb::init<std::string, ColumnType, std::vector<std::string>, LabelKind>(), "name"_a,
           "type"_a = ColumnType::numeric, "categories"_a = std::vector<std::string>{},
           "labels"_a = LabelKind::text)
      .def_ro("name", &Field::name)
      .def_ro("type", &Field::type)
      .def_ro("categories", &Field::categories)
      .def_ro("labels", &Field::labels)
      .def_prop_ro("is_categorical", &Field::is_categorical)
      .def("__reduce__", [](const Field& field) {
        return nb::make_tuple(nb::type<Field>(), nb::make_tuple(field.name, field.type,
                                                                field.categories, field.labels));
      });
  nb::class_<Schema>(module, "Schema")
      .def(nb::init<std::vector<Field>, std::vector<Field>, bool>())
      .def_ro("features", &Schema::features, nb::rv_policy::copy)
      .def_ro("targets", &Schema::targets, nb::rv_policy::copy)
      .def_ro("named", &Schema::named)
      .def_prop_ro("width", [](const Schema& schema) { return schema.features.size(); })
      .def_prop_ro("is_numeric",
                   [](const Schema& schema) {
                     return std::none_of(schema.features.begin(), schema.features.end(),
                                         [](const Field& field) { return field.is_categorical(); });
                   })
      .def("match", matched, nb::call_guard<nb::gil_scoped_release>(),
           "The table's features as a model takes them, and notes on unseen categories.")
      .def("__reduce__", [](const Schema& schema) {
        return nb::make_tuple(nb::type<Schema>(),
                              nb::make_tuple(schema.features, schema.targets, schema.named));
      });
}

void bind_columns(nb::module_& module) {
  nb::class_<Column>(module, "Column")
      .def_static("view",
                  [](Field field, const Floats1D& cells) {
                    return Column::view(std::move(field), numbers_of(cells), cells.size(),
                                        cells.stride(0), keeping(cells));
                  })
      .def_static("categories",
                  [](Field field, const Packed<std::int32_t>& codes) {
                    return Column::categories(std::move(field),
                                              {codes.data(), codes.data() + codes.size()});
                  })
      .def_static("stack", &Column::stack)
      .def_prop_ro("field", &Column::field, nb::rv_policy::copy)
      .def_prop_ro("fits_float", &Column::fits_float)
      .def_prop_ro("is_blank", is_blank)
      .def("renamed", &Column::renamed)
      .def("as_categorical", &Column::as_categorical)
      .def("to_numpy", [](const Column& column) { return to_numpy(column.to_vector()); });
}

}  // namespace

Matrix matrix_of(const Floats2D& array) {
  return {numbers_of(array), array.shape(0), array.shape(1), array.stride(0), array.stride(1)};
}

void bind_tables(nb::module_& module) {
  bind_schemas(module);
  bind_columns(module);
  nb::class_<Sparse>(module, "Sparse")
      .def(nb::new_(&checked_sparse), "values"_a, "indices"_a, "starts"_a, "rows"_a, "columns"_a,
           "by_row"_a);
  nb::class_<Table>(module, "Table")
      .def(nb::new_([](std::vector<Column> columns, bool named) {
             return with_distinct_names(Table(std::move(columns), named));
           }),
           "columns"_a, "named"_a)
      .def_static(
          "view",
          [](const Floats2D& cells) { return Table::view(matrix_of(cells), keeping(cells)); })
      .def_static("view_sparse",
                  [](const Sparse& sparse) {
                    if (sparse.by_row) throw nb::type_error("expected a matrix by column");
                    return Table::view(sparse.matrix, sparse.owner);
                  })
      .def_static(
          "from_arrow",
          [](nb::handle source, const std::optional<std::vector<std::string>>& wanted) {
            return with_distinct_names(read_arrow(source, wanted));
          },
          "source"_a, "wanted"_a = nb::none())
      .def_prop_ro("rows", &Table::rows)
      .def_prop_ro("width", &Table::width)
      .def_prop_ro("named", &Table::named)
      .def_prop_ro("columns", &Table::columns, nb::rv_policy::copy)
      .def_prop_ro("fields", &Table::fields)
      .def("tidied", tidied, nb::call_guard<nb::gil_scoped_release>());
  nb::class_<Dataset>(module, "Dataset")
      .def(nb::new_([](Table features, Table targets, std::optional<Packed<double>> weights) {
             Dataset data{std::move(features), std::move(targets)};
             if (weights) data.weights.assign(weights->data(), weights->data() + weights->size());
             return data;
           }),
           "features"_a, "targets"_a, "weights"_a = nb::none())
      .def_ro("features", &Dataset::features)
      .def_ro("targets", &Dataset::targets)
      .def_prop_ro("rows", &Dataset::rows);
}

}  // namespace weald::python
