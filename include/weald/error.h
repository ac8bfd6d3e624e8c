// What weald throws. Every message names the cause and, where there is one, the way out.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace weald {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A table that cannot be read or used.
class DataError : public Error {
 public:
  using Error::Error;
};

/// A model file that is damaged, or a model that cannot do what was asked.
class ModelError : public Error {
 public:
  using Error::Error;
};

/// A file that cannot be opened or written.
class FileError : public Error {
 public:
  explicit FileError(const std::string& message, int code = 0) : Error(message), code_(code) {}

  /// The system's `errno`, or 0.
  int code() const { return code_; }

 private:
  int code_;
};

/// An option with a bad value, or one that does not apply. The command and Python spell options
/// their own way, so the field's name is kept apart from the complaint.
class OptionError : public Error {
 public:
  OptionError(std::string option, std::string complaint)
      : Error(option + " " + complaint),
        option_(std::move(option)),
        complaint_(std::move(complaint)) {}

  const std::string& option() const { return option_; }
  const std::string& complaint() const { return complaint_; }

 private:
  std::string option_;
  std::string complaint_;
};

}  // namespace weald
