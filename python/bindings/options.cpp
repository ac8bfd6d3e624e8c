#include "options.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <limits>
#include <type_traits>

#include "weald/error.h"

namespace weald::python {
namespace {

template <class AnyOptions, class Visit>
void for_each_option(AnyOptions& options, Visit visit) {
  visit("algorithm", options.algorithm);
  visit("base", options.base);
  visit("trees", options.trees);
  visit("seed", options.seed);
  visit("first_tree", options.first_tree);
  visit("criterion", options.criterion);
  visit("max_features", options.max_features);
  visit("bootstrap", options.bootstrap);
  visit("max_samples", options.max_samples);
  visit("max_depth", options.max_depth);
  visit("max_leaves", options.max_leaves);
  visit("min_leaf", options.min_leaf);
  visit("min_split", options.min_split);
  visit("min_leaf_weight", options.min_leaf_weight);
  visit("min_impurity_decrease", options.min_impurity_decrease);
  visit("min_gain", options.min_gain);
  visit("monotonic", options.monotonic);
  visit("prune", options.prune);
  visit("ccp_alpha", options.ccp_alpha);
  visit("cp", options.cp);
  visit("confidence", options.confidence);
  visit("holdout", options.holdout);
  visit("prune_folds", options.prune_folds);
  visit("class_weights", options.class_weights);
  visit("balance", options.balance);
  visit("keep_targets", options.keep_targets);
}

/// One value of the dict, which is a plain Python object and not a NumPy scalar.
class Setting {
 public:
  Setting(const char* name, nb::handle value) : name_(name), value_(value) {}

  void read(bool& field) const { field = as<bool>("True or False"); }
  void read(double& field) const { field = as<double>("a number"); }
  void read(std::uint64_t& field) const { field = as<std::uint64_t>("from 0 to 2**64 - 1"); }
  /// A limit beyond an int, such as `sys.maxsize`, is as good as none.
  void read(int& field) const {
    using Limits = std::numeric_limits<int>;
    field = static_cast<int>(
        std::clamp<std::int64_t>(as<std::int64_t>("an integer"), Limits::min(), Limits::max()));
  }
  template <class T>
  void read(std::vector<T>& field) const {
    field = as<std::vector<T>>("a list with numbers");
  }
  template <class Enum>
    requires std::is_enum_v<Enum>
  void read(Enum& field) const {
    try {
      field = parse_name<Enum>(as<std::string>("a string"));
    } catch (const OptionError& error) {
      throw OptionError(name_, error.complaint());
    }
  }
  template <class T>
  void read(std::optional<T>& field) const {
    read(field.emplace());
  }
  void read(std::optional<Amount>& field) const {
    if (nb::isinstance<nb::int_>(value_)) {
      int count = 0;
      read(count);
      field = count;
    } else if (value_.equal(nb::str("sqrt"))) {
      field = Amount::sqrt();
    } else if (value_.equal(nb::str("log2"))) {
      field = Amount::log2();
    } else {
      field = as<double>(std::string_view(name_) == "max_features"
                             ? "a count, a fraction, 'sqrt' or 'log2'"
                             : "a count or a fraction");
    }
  }

 private:
  template <class T>
  T as(const std::string& expected) const {
    T result{};
    if (nb::try_cast(value_, result)) return result;
    throw OptionError(name_, "must be " + expected + ", not " + nb::repr(value_).c_str());
  }

  const char* name_;
  nb::handle value_;
};

template <class T>
nb::object setting_for(const T& field) {
  if constexpr (std::is_enum_v<T>) {
    return nb::cast(name_of(field));
  } else {
    return nb::cast(field);
  }
}

nb::object setting_for(const Amount& amount) {
  if (amount.kind == Amount::Kind::count) return nb::int_(static_cast<std::int64_t>(amount.value));
  if (amount.kind == Amount::Kind::fraction) return nb::float_(amount.value);
  return nb::str(amount.kind == Amount::Kind::sqrt ? "sqrt" : "log2");
}

template <class T>
nb::object setting_for(const std::optional<T>& field) {
  return field ? setting_for(*field) : nb::none();
}

}  // namespace

Options options_from(const nb::dict& settings) {
  Options options;
  for_each_option(options, [&](const char* name, auto& field) {
    const nb::object value = settings.get(name, nb::none());
    if (!value.is_none()) Setting(name, value).read(field);
  });
  return options;
}

nb::dict settings_of(const Options& options) {
  nb::dict settings;
  for_each_option(
      options, [&](const char* name, const auto& field) { settings[name] = setting_for(field); });
  return settings;
}

}  // namespace weald::python
