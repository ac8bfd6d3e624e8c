// The files that commands read, with the options that say how. Notes go to the console.
#pragma once

#include <optional>
#include <string>

#include "command.h"
#include "weald/model.h"
#include "weald/read.h"

namespace weald::cli {

/// The key in `Model::metadata` of the name of the column that gave the training weights.
inline constexpr const char* weight_key = "weight";

inline constexpr const char* data_help =
    "A table: CSV, TSV, xlsx or ARFF, gzipped or not; `-` is standard input";

/// Declares the argument MODEL.
void add_model_argument(Command& command, std::string& path);
/// `-` is standard input.
Model load_model(const std::string& path, Console& console);

/// --encoding, --separator, --missing and the other options that settle how a file is read.
void add_read_options(Command& command, ReadOptions& options);
/// --ignore and --categorical.
void add_column_options(Command& command, std::vector<std::string>& ignore,
                        std::vector<std::string>& categorical);
void print_notes(const ReadReport& report, const Console& console);

/// A table to learn from. The command declares the argument: `command.input("DATA", data.path,
/// ..)`.
struct TrainingData {
  std::string path;
  DatasetOptions columns;
  ReadOptions reading;

  /// --target, --task, --use, --ignore, --categorical, --weight and the reading options.
  void add_options(Command& command);
  /// Unless --task was given, `usual_task` overrides the guess from the target.
  Dataset read(Console& console, std::optional<Task> usual_task = {}) const;
};

/// Labelled rows for a model that exists.
struct LabelledData {
  DatasetOptions columns;
  ReadOptions reading;

  /// --target, --weight and the reading options.
  void add_options(Command& command);
  /// The column that weighted the training rows weights these too, if the file has it.
  Dataset read(const Model& model, const std::string& path, Console& console) const;
};

}  // namespace weald::cli
