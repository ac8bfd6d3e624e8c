// The parts from which dates are read, for ISO 8601 here and for other spellings in the readers.
#pragma once

#include <optional>
#include <string_view>

namespace weald {

inline constexpr double seconds_in_day = 86400;

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Takes `prefix` off the front of `text`, if it is there.
inline bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Takes a whole number of `fewest` to `most` digits off the front of `text`.
std::optional<int> take_digits(std::string_view& text, int fewest, int most);

/// Seconds since 1970 at the start of a day, if the calendar has it.
std::optional<double> start_of_day(int year, int month, int day);

/// What follows a date, as seconds after its midnight in UTC: nothing, `T14:30:00.5+01:00`,
/// ` 2:30 PM`, ...
std::optional<double> parse_time_after_date(std::string_view text);

}  // namespace weald
