#include "store/description.h"

#include <bit>
#include <concepts>
#include <limits>
#include <type_traits>
#include <utility>

#include "store/bytes.h"

namespace weald::store {
namespace {

template <class T, class Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

// Each record's members, in the file's order, for both directions. Binding all of them means that a
// new member does not compile until it is stored.

void list_members(Is<Field> auto& field, auto& visit) {
  auto& [name, type, categories, labels] = field;
  visit(name, type, categories, labels);
}

void list_members(Is<Schema> auto& schema, auto& visit) {
  auto& [features, targets, named] = schema;
  visit(features, targets, named);
}

void list_members(Is<Amount> auto& amount, auto& visit) {
  auto& [kind, value] = amount;
  visit(kind, value);
}

void list_members(Is<Options> auto& options, auto& visit) {
  auto& [algorithm, base, trees, seed, first_tree, criterion, max_features, bootstrap, max_samples,
         max_depth, max_leaves, min_leaf, min_split, min_leaf_weight, min_impurity_decrease,
         min_gain, monotonic, prune, ccp_alpha, cp, confidence, holdout, prune_folds, class_weights,
         balance, keep_targets] = options;
  visit(algorithm, base, trees, seed, first_tree, criterion, max_features, bootstrap, max_samples,
        max_depth, max_leaves, min_leaf, min_split, min_leaf_weight, min_impurity_decrease,
        min_gain, monotonic, prune, ccp_alpha, cp, confidence, holdout, prune_folds, class_weights,
        balance, keep_targets);
}

void list_members(Is<Model> auto& model, auto& visit) {
  // The trees and the kept targets have parts of their own.
  auto& [schema, options, criterion, trees, training_rows, fingerprint, kept, metadata] = model;
  visit(schema, options, criterion, training_rows, fingerprint, metadata);
}

template <std::unsigned_integral T>
constexpr T last_of(T /*any*/) {
  return std::numeric_limits<T>::max();
}
constexpr auto last_of(ColumnType /*any*/) { return ColumnType::date; }
constexpr auto last_of(LabelKind /*any*/) { return LabelKind::boolean; }
constexpr auto last_of(Algorithm /*any*/) { return Algorithm::id3; }
constexpr auto last_of(Criterion /*any*/) { return Criterion::absolute_error; }
constexpr auto last_of(Pruning /*any*/) { return Pruning::reduced_error; }
constexpr auto last_of(Balance /*any*/) { return Balance::sample; }
constexpr auto last_of(Amount::Kind /*any*/) { return Amount::Kind::log2; }

template <class T>
concept Counted = requires(T value) { last_of(value); };

class DescriptionWriter {
 public:
  void operator()(const auto&... values) { (put(values), ...); }

  std::string bytes;

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (Counted<T>) {
      put_count(bytes, static_cast<std::uint64_t>(value));
    } else {
      list_members(value, *this);
    }
  }
  void put(int value) { put(static_cast<std::uint32_t>(value)); }
  void put(double value) { put_word(bytes, std::bit_cast<std::uint64_t>(value), sizeof value); }
  void put(const std::string& text) { put_text(bytes, text); }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class T>
  void put(const std::vector<T>& items) {
    put(items.size());
    for (const T& item : items) put(item);
  }
  template <class T>
  void put(const std::map<std::string, T>& items) {
    put(items.size());
    for (const auto& [key, item] : items) (*this)(key, item);
  }
};

class DescriptionReader {
 public:
  explicit DescriptionReader(std::string_view bytes) : in_(bytes) {}
  void operator()(auto&... values) { (take(values), ...); }
  bool at_end() const { return in_.rest().empty(); }

 private:
  template <class T>
  void take(T& value) {
    if constexpr (Counted<T>) {
      const std::uint64_t count = in_.count();
      require(count <= static_cast<std::uint64_t>(last_of(T{})), "a setting is out of range");
      value = static_cast<T>(count);
    } else {
      list_members(value, *this);
    }
  }
  void take(int& value) { value = static_cast<int>(next<std::uint32_t>()); }
  void take(double& value) { value = std::bit_cast<double>(in_.word(sizeof value)); }
  void take(std::string& text) { text = in_.text(); }
  template <class T>
  void take(std::optional<T>& value) {
    if (next<bool>()) take(value.emplace(T(0)));
  }
  // Lists grow as their items arrive, since a stated length proves nothing.
  template <class T>
  void take(std::vector<T>& items) {
    for (std::uint64_t left = in_.count(); left > 0; --left) take(items.emplace_back());
  }
  template <class T>
  void take(std::map<std::string, T>& items) {
    for (std::uint64_t left = in_.count(); left > 0; --left) take(items[next<std::string>()]);
  }

  template <class T>
  T next() {
    T value{};
    take(value);
    return value;
  }

  ByteReader in_;
};

}  // namespace

std::string write_description(const Model& model) {
  DescriptionWriter writer;
  writer(model);
  return std::move(writer.bytes);
}

void read_description(std::string_view bytes, Model& model) {
  DescriptionReader reader(bytes);
  reader(model);
  require(reader.at_end(), "its description has bytes left over");
}

}  // namespace weald::store
