// `weald predict`.
#include "weald/predict.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/team.h"
#include "base/text.h"
#include "command.h"
#include "inputs.h"
#include "output.h"
#include "weald/explain.h"
#include "weald/write.h"

namespace weald::cli {
namespace {

// A thread's share of a batch. Spelling numbers takes longer than a small model's predictions.
constexpr std::size_t rows_per_piece = 1024;

struct PredictArguments {
  std::string model, data, output;
  bool probabilities = false;
  std::vector<double> quantiles;
  ReadOptions reading;
  WriteOptions writing;
};

void check_wishes(const PredictArguments& given, const Model& model) {
  const bool classifies = model.task() == Task::classification;
  if (given.probabilities && !classifies) {
    throw UsageError("--probabilities is for classification; for regression, see --quantiles");
  }
  if (given.quantiles.empty()) return;
  if (classifies) {
    throw UsageError("--quantiles is for regression; for classification, see --probabilities");
  }
  if (model.kept.targets.empty()) {
    throw ModelError("--quantiles needs the training targets: train again with --keep-targets");
  }
}

std::vector<std::string> added_names(const PredictArguments& given, const Schema& schema) {
  std::vector<std::string> names;
  for (const Field& target : schema.targets) {
    const std::string which = schema.targets.size() > 1 ? "_" + target.name : "";
    names.push_back("prediction" + which);
    if (!given.probabilities) continue;
    for (const std::string& label : target.categories) {
      names.push_back(fmt::format("probability{}_{}", which, label));
    }
  }
  for (const double level : given.quantiles) names.push_back("quantile_" + format_number(level));
  return names;
}

/// No name repeats one of the input's, which may itself be a file of predictions.
std::string header_line(const PredictArguments& given, const Schema& schema,
                        const std::vector<std::string>& input_names, const Console& console) {
  CsvWriter writer(given.writing);
  writer.cells(input_names);
  std::set<std::string> taken(input_names.begin(), input_names.end());
  for (const std::string& wanted : added_names(given, schema)) {
    std::string name = wanted;
    for (int copy = 2; !taken.insert(name).second; ++copy) {
      name = fmt::format("{}.{}", wanted, copy);
    }
    if (name != wanted) {
      console.note(fmt::format("There is a column {} already, so the new one is {}.",
                               in_quotes(wanted), in_quotes(name)));
    }
    writer.cell(name);
  }
  writer.end_row();
  return writer.take();
}

void write_answers(CsvWriter& writer, const Schema& schema, std::span<const double> slots,
                   bool with_probabilities) {
  for (const Field& target : schema.targets) {
    const auto own = slots.first(std::max<std::size_t>(1, target.categories.size()));
    slots = slots.subspan(own.size());
    if (target.is_categorical()) {
      writer.cell(target.categories[likeliest(own)]);
      for (const double probability : own.first(with_probabilities ? own.size() : 0)) {
        writer.cell(probability);
      }
    } else if (target.type == ColumnType::date) {
      writer.cell(format_date(own.front()));
    } else {
      writer.cell(own.front());
    }
  }
}

void run_predict(const PredictArguments& given, Console& console) {
  const Model model = load_model(given.model, console);
  check_wishes(given, model);
  const Predictor predictor(model);
  // Only the reader knows how much of the file is done, so it alone reports progress.
  const Control silent{.threads = console.threads};
  Team team(silent);
  BatchReader reader(model.schema, given.data, given.reading, console.control());
  Output output(given.output);

  // The header waits for the first batch, so that a file that cannot be used prints nothing.
  std::string header = header_line(given, model.schema, reader.names(), console);
  while (reader.next()) {
    const Table& features = reader.features();
    const Predictions predictions = predictor.predict(features, silent);
    const std::size_t levels = given.quantiles.size();
    std::vector<double> quantiles;
    if (levels > 0) quantiles = predict_quantiles(model, features, given.quantiles, silent);

    std::vector<std::string> pieces((features.rows() + rows_per_piece - 1) / rows_per_piece);
    team.for_each(pieces.size(), [&](std::size_t piece, std::size_t /*worker*/) {
      CsvWriter writer(given.writing);
      const std::size_t end = std::min(features.rows(), (piece + 1) * rows_per_piece);
      for (std::size_t row = piece * rows_per_piece; row < end; ++row) {
        writer.cells(reader.cells(row));
        write_answers(writer, model.schema, predictions[row], given.probabilities);
        for (const double value : std::span(quantiles).subspan(row * levels, levels)) {
          writer.cell(value);
        }
        writer.end_row();
      }
      pieces[piece] = writer.take();
    });
    output.write(std::exchange(header, {}));
    for (const std::string& piece : pieces) output.write(piece);
  }
  output.write(header);
  output.finish();
  print_notes(reader.report(), console);
}

void declare_predict(Command& command) {
  auto& given = command.state<PredictArguments>();
  command.details =
      "Writes CSV: the input's columns, then `prediction`. Columns are found by name; extra ones "
      "are passed through, and the target is not needed. The file may be larger than memory.";
  add_model_argument(command, given.model);
  command.input("DATA", given.data, data_help);
  command.output(given.output, "FILE", "Write here instead of to standard output");
  command.flag("--probabilities", given.probabilities, "Add each class's probability");
  command.option("--quantiles", "Q,..", given.quantiles,
                 "Add these quantiles, from 0 to 1; the model needs `train --keep-targets`");
  command.flag("--raw", given.writing.raw,
               "Put no apostrophe before text that a spreadsheet would run as a formula");
  add_read_options(command, given.reading);
  command.example("weald predict credit.weald applicants.csv --probabilities -o scored.csv");
  command.example("weald predict diamonds.weald new.csv --quantiles 0.05,0.95");
  command.run = [&given](Console& console) { run_predict(given, console); };
}

const Registration predict_command(Topic::predict, "predict",
                                   "Add a model's predictions to a table", declare_predict);

}  // namespace
}  // namespace weald::cli
