// Each output is a subquery on the current row, in one of three forms:
//
//   one tree        a CASE that gives the answer;
//   an ensemble     a CASE for each tree, summed in `totals`;
//   shared values   a recursive walk that carries each branch's share, summed in `totals`.
//
// `LIMIT ... OFFSET 0` stops a database from merging a step into the next, which would repeat its
// work for each use and lose its order.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>

#include "render/escape.h"
#include "render/exports.h"
#include "render/sql_case.h"
#include "weald/error.h"

namespace weald {
namespace {

// PostgreSQL allows 1,664 columns in a result, and SQLite 1,000 terms in a sum.
constexpr std::size_t most_sql_columns = 1660;
constexpr std::size_t trees_in_a_step = 200;

/// `pattern` for each number below `count`, joined by commas.
std::string numbered(std::string_view pattern, std::size_t count) {
  std::vector<std::string> items;
  for (std::size_t index = 0; index < count; ++index) {
    items.push_back(fmt::format(fmt::runtime(pattern), index));
  }
  return fmt::format("{}", fmt::join(items, ", "));
}

bool shares_missing_values(const Model& model) {
  for (const Tree& tree : model.trees) {
    for (NodeId id = 0; id < tree.size(); ++id) {
      if (!tree.is_leaf(id) && tree.split(id).missing == Missing::shared) return true;
    }
  }
  return false;
}

/// Picks among the expressions by `key`, which is at most `last`, in a few steps of `fan` ways.
struct Choice {
  std::size_t last;
  std::string sql;
};
std::string sql_lookup(std::vector<Choice> choices, std::string_view key) {
  constexpr std::size_t fan = 24;
  do {
    std::vector<Choice> groups;
    for (std::size_t first = 0; first < choices.size(); first += fan) {
      Choice& group = groups.emplace_back(Choice{0, "CASE"});
      for (std::size_t at = first; at < std::min(first + fan, choices.size()); ++at) {
        group.last = choices[at].last;
        group.sql += fmt::format("\n      WHEN {} <= {} THEN {}", key, group.last, choices[at].sql);
      }
      group.sql += " END";
    }
    choices = std::move(groups);
  } while (choices.size() > 1);
  return choices.empty() ? "NULL" : choices.front().sql;
}

class OutputQuery {
 public:
  OutputQuery(const Model& model, std::size_t output)
      : model_(model),
        output_(output),
        target_(model.schema.targets[output]),
        slots_(std::max<std::size_t>(target_.categories.size(), 1)),
        walks_(shares_missing_values(model)),
        is_one_case_(!walks_ && model.trees.size() == 1),
        inputs_(model, is_one_case_) {}

  std::string text() const {
    const std::size_t columns = inputs_.count() + (is_one_case_ ? 0 : slots_ + trees_in_a_step);
    if (columns > most_sql_columns) {
      throw ModelError(fmt::format(
          "the query would need {} columns for this model's features and classes, and databases "
          "stop at about {}; export to C or Python instead",
          columns, most_sql_columns));
    }
    if (is_one_case_) return one_case();
    return fmt::format("WITH {}{},\n  {}{}", walks_ ? "RECURSIVE " : "", inputs_.definition(),
                       walks_ ? walked_totals() : summed_totals(), answer_from_totals());
  }

 private:
  std::span<const double> own_slots(const Outline& outline, std::size_t number) const {
    return slots_of(outline.values(number), model_.schema, output_);
  }

  std::string one_case() const {
    const Outline outline(model_, 0);
    std::vector<std::string> classes;
    for (std::size_t index = 0; index < target_.categories.size(); ++index) {
      classes.push_back(sql_class(target_, index));
    }
    std::string answer = sql_case(outline, inputs_, [&](std::size_t number) {
      const auto slots = own_slots(outline, number);
      return classes.empty() ? sql_number(slots.front()) : classes[first_greatest(slots)];
    });
    if (classes.empty()) answer = "CAST(" + answer + " AS DOUBLE PRECISION)";
    return fmt::format("WITH {}\n  SELECT {} FROM inputs", inputs_.definition(), answer);
  }

  /// A tree's CASE, having added to each slot's sum the term that reads it from column `name`. For
  /// classes, the CASE tells which of the tree's distinct distributions the row gets.
  std::string add_vote(const Outline& outline, const std::string& name,
                       std::vector<std::string>& sums) const {
    if (!target_.is_categorical()) {
      sums.front() += " + " + name;
      return sql_case(outline, inputs_, [&](std::size_t number) {
        return sql_number(own_slots(outline, number)[0]);
      });
    }
    std::map<std::vector<double>, std::size_t> codes;
    std::vector<std::string> whens(slots_);
    std::string vote = sql_case(outline, inputs_, [&](std::size_t number) {
      const auto shares = own_slots(outline, number);
      const auto [entry, is_new] = codes.try_emplace({shares.begin(), shares.end()}, codes.size());
      for (std::size_t slot = 0; is_new && slot < slots_; ++slot) {
        if (shares[slot] == 0) continue;
        whens[slot] += fmt::format(" WHEN {} THEN {}", entry->second, sql_number(shares[slot]));
      }
      return std::to_string(entry->second);
    });
    for (std::size_t slot = 0; slot < slots_; ++slot) {
      if (whens[slot].empty()) continue;
      sums[slot] += fmt::format("\n    + CASE {}{} ELSE 0 END", name, whens[slot]);
    }
    return vote;
  }

  std::string summed_totals() const {
    const std::size_t trees = model_.trees.size();
    std::string sql, source = "inputs";
    for (std::size_t first = 0; first < trees; first += trees_in_a_step) {
      const std::size_t end = std::min(first + trees_in_a_step, trees);
      std::vector<std::string> votes, sums;
      for (std::size_t slot = 0; slot < slots_; ++slot) {
        sums.push_back(first == 0 ? "CAST(0 AS DOUBLE PRECISION)" : fmt::format("sum{}", slot));
      }
      for (std::size_t tree = first; tree < end; ++tree) {
        const std::string name = fmt::format("tree{}", tree);
        votes.push_back(add_vote(Outline(model_, tree), name, sums) + " AS " + name);
      }
      for (std::size_t slot = 0; slot < slots_; ++slot)
        sums[slot] += fmt::format(" AS sum{}", slot);
      const std::string step = end == trees ? "totals" : fmt::format("first_{}_trees", end);
      sql += fmt::format(
          "votes{0} AS (SELECT *, {1} FROM {2} LIMIT 1 OFFSET 0),\n"
          "  {3} AS (SELECT {4}{5}\n  FROM votes{0} LIMIT 1 OFFSET 0){6}",
          first, fmt::join(votes, ", "), source, step, end == trees ? "" : inputs_.columns(),
          fmt::join(sums, ",\n    "), end == trees ? "" : ",\n  ");
      source = step;
    }
    return sql;
  }

  /// Adds the rows of `branches` that lead to a tree's nodes, and each split's choice of the next
  /// node: -1 for all of them. Nodes are numbered from `base`, and the roots hang from node -1.
  void add_branches(const Outline& outline, std::size_t& base, std::vector<std::string>& branches,
                    std::vector<Choice>& choices) const {
    const auto add = [&](std::string_view parent, std::size_t node, double share,
                         const double* ends) {
      std::string& row =
          branches.emplace_back(fmt::format("({}, {}, {}", parent, base + node, sql_number(share)));
      for (std::size_t slot = 0; slot < slots_; ++slot) {
        row += ends == nullptr ? ", 0" : ", " + sql_number(ends[slot]);
      }
      row += ')';
    };
    const auto leaf_slots = [&](std::size_t number) {
      return outline.is_leaf(number) ? own_slots(outline, number).data() : nullptr;
    };
    add("-1", 0, 1, leaf_slots(0));
    std::size_t count = outline.size();
    for (std::size_t number = 0; number < outline.size(); ++number) {
      if (outline.is_leaf(number)) continue;
      const std::string parent = std::to_string(base + number);
      std::string choice = "CASE";
      for (const std::size_t child : outline.children(number)) {
        add(parent, child, outline.share(child), leaf_slots(child));
        choice += fmt::format(" WHEN {} THEN {}", inputs_.test(outline.test(child)), base + child);
      }
      const bool stops = outline.split(number).missing == Missing::stop;
      choice += stops ? fmt::format(" ELSE {} END", base + count) : " ELSE -1 END";
      if (stops) add(parent, count++, 0, own_slots(outline, number).data());
      choices.push_back({base + number, std::move(choice)});
    }
    base += count;
  }

  std::string walked_totals() const {
    std::vector<std::string> branches;
    std::vector<Choice> choices;
    std::size_t nodes = 0;
    for (std::size_t tree = 0; tree < model_.trees.size(); ++tree) {
      add_branches(Outline(model_, tree), nodes, branches, choices);
    }
    // A leaf gets some split's choice, which does no harm, as no branch leaves it.
    return fmt::format(
        R"(branches (parent, child, part, {values}) AS (VALUES
    {branches}),
  walk ({inputs}node, share, {values}, chosen) AS (
    SELECT {inputs}-1, CAST(1 AS DOUBLE PRECISION), {zeros}, -1 FROM inputs
    UNION ALL
    SELECT {inputs}child, CASE chosen WHEN -1 THEN share * part ELSE share END, {reached}, {choice}
    FROM walk JOIN branches ON parent = node
    WHERE chosen = -1 OR chosen + 0 = child + 0),
  totals AS (SELECT {sums}
    FROM (SELECT * FROM walk ORDER BY node LIMIT {nodes} OFFSET 0) AS visited))",
        fmt::arg("values", numbered("value{}", slots_)),
        fmt::arg("branches", fmt::format("{}", fmt::join(branches, ",\n    "))),
        fmt::arg("inputs", inputs_.columns()),
        fmt::arg("zeros", numbered("CAST(0 AS DOUBLE PRECISION)", slots_)),
        fmt::arg("reached", numbered("CAST(branches.value{} AS DOUBLE PRECISION)", slots_)),
        fmt::arg("choice", sql_lookup(std::move(choices), "child")),
        fmt::arg("sums", numbered("SUM(share * value{0}) AS sum{0}", slots_)),
        fmt::arg("nodes", nodes + 1));
  }

  std::string answer_from_totals() const {
    const std::size_t trees = model_.trees.size();
    if (!target_.is_categorical()) return fmt::format("\n  SELECT sum0 / {} FROM totals", trees);
    std::vector<std::string> classes;
    std::string whens;
    for (std::size_t slot = 0; slot < slots_; ++slot) {
      classes.push_back(fmt::format("({}, {})", slot, sql_class(target_, slot)));
      whens += fmt::format(" WHEN {0} THEN sum{0}", slot);
    }
    return fmt::format(
        ",\n  classes (place, label) AS (VALUES {})\n"
        "  SELECT label FROM totals CROSS JOIN classes\n"
        "  ORDER BY CASE place{} END / {} DESC, place LIMIT 1",
        fmt::join(classes, ", "), whens, trees);
  }

  const Model& model_;
  std::size_t output_;
  const Field& target_;
  std::size_t slots_;
  bool walks_, is_one_case_;
  SqlInputs inputs_;
};

}  // namespace

std::string export_sql(const Model& model, std::string_view table) {
  if (table.empty()) throw OptionError("name", "must not be empty");
  const std::vector<Field>& targets = model.schema.targets;
  std::string sql = "SELECT data.*";
  for (std::size_t output = 0; output < targets.size(); ++output) {
    sql += fmt::format(
        ", (\n  {}\n) AS {}", OutputQuery(model, output).text(),
        targets.size() == 1 ? "prediction" : sql_name("prediction_" + targets[output].name));
  }
  // A dot parts a schema from its table.
  const std::string source = replace_all(sql_name(table), ".", "\".\"");
  return sql + (table == "data" ? "\nFROM data\n" : "\nFROM " + source + " AS data\n");
}

}  // namespace weald
