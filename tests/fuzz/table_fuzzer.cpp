// The table readers. An input is `choice_bytes` of options and then a file, which may be packed as
// gzip or zip first, so that mutations reach what lies behind those formats' checksums.
#include <fuzzer/FuzzedDataProvider.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zip.h>
#include <zlib.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <tuple>
#include <type_traits>

#include "checks.h"
#include "weald/read.h"

namespace weald {
namespace {

constexpr std::size_t choice_bytes = 24;  // As in scripts/fuzz. Zeros choose the defaults.

const std::string& file_path() {
  static const std::string path = "/proc/self/fd/" + std::to_string(memfd_create("table", 0));
  return path;
}

void write_gzip(const std::string& text) {
  gzFile out = gzopen(file_path().c_str(), "wb1");
  gzfwrite(text.data(), 1, text.size(), out);
  gzclose(out);
}

/// Each line of `parts` is a name, a space and the content.
void write_zip(const std::string& parts) {
  zipFile out = zipOpen(file_path().c_str(), APPEND_STATUS_CREATE);
  std::istringstream lines(parts);
  for (std::string name, text; lines >> name && std::getline(lines.ignore(), text);) {
    zipOpenNewFileInZip(out, name.c_str(), nullptr, nullptr, 0, nullptr, 0, nullptr, 0, 0);
    zipWriteInFileInZip(out, text.data(), static_cast<unsigned>(text.size()));
    zipCloseFileInZip(out);
  }
  zipClose(out, nullptr);
}

void write_input(const std::string& text, FuzzedDataProvider& choices) {
  if (text.starts_with("_rels/")) {
    write_zip(text);
  } else if (choices.ConsumeBool()) {
    write_gzip(text);
  } else {
    std::ofstream(file_path(), std::ios::binary) << text;
  }
  if (const auto damage = choices.ConsumeIntegral<std::uint8_t>(); damage >= 0xE0) {
    std::fstream(file_path())
        .seekp(-choices.ConsumeIntegralInRange(1, 1024), std::ios::end)
        .put(static_cast<char>(damage << 3));
  }
}

ReadOptions options_from(FuzzedDataProvider& choices) {
  // Most options end in a refusal of most files, so each is set rarely.
  const auto rarely = [&]<class T>(T& option,
                                   std::initializer_list<std::type_identity_t<T>> values) {
    const std::size_t choice = choices.ConsumeIntegral<std::uint8_t>() % 16 - std::size_t{1};
    if (choice < values.size()) option = values.begin()[choice];
  };
  using Names = std::vector<std::string>;
  ReadOptions options;
  rarely(options.encoding, {"windows-1252", "gbk", "utf-16"});
  rarely(options.sheet, {"2", "data"});
  rarely(options.separator, {',', ';', '\t', ' '});
  rarely(options.decimal, {'.', ','});
  rarely(options.date_order, {DateOrder::day_first, DateOrder::month_first});
  rarely(options.letter_case, {LetterCase::merge, LetterCase::keep});
  rarely(options.missing, {Names{}, Names{"0", "x"}});
  rarely(options.header, {true, false});
  rarely(options.skip_rows, {0, 1, 3});
  rarely(options.skip_lines, {{1}, {4, 2}});
  rarely(options.categorical, {Names{"x"}});
  rarely(options.ignore, {Names{"y"}});
  for (bool* flag :
       {&options.drop_units, &options.keep_totals, &options.pad_rows, &options.rename_repeats}) {
    *flag = choices.ConsumeBool();
  }
  options.multiline_cells = choices.ConsumeBool();
  return options;
}

void check_categories_exist(const Table& table) {
  for (const Column& column : table.columns()) {
    if (!column.field().is_categorical()) continue;
    const auto count = static_cast<double>(column.field().categories.size());
    for (const double cell : column.to_vector()) {
      check(std::isnan(cell) || (cell >= 0 && cell < count), "a cell names no category");
    }
  }
}

void check_batches_match_whole(const Schema& schema, const ReadOptions& options) {
  std::vector<std::vector<double>> columns(schema.features.size());
  for (BatchReader reader(schema, file_path(), options, one_thread); reader.next();) {
    const Table& batch = reader.features();
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      for (const std::string_view cell : reader.cells(row)) std::ignore = std::string(cell);
    }
    for (std::size_t index = 0; index < columns.size(); ++index) {
      for (const double cell : batch.columns()[index].to_vector()) columns[index].push_back(cell);
    }
  }
  const Table whole = read_features(schema, file_path(), options, one_thread);
  check_categories_exist(whole);
  for (std::size_t index = 0; index < columns.size(); ++index) {
    check(same_numbers(columns[index], whole.columns()[index].to_vector()),
          "batches differ from the whole file");
  }
}

void read_in_every_way(const ReadOptions& options, bool labelled) {
  // A file that cannot be read by itself may still be read against a schema.
  Schema schema{.features = {{"x"}, {"y", ColumnType::categorical, {"a", "b"}}}, .targets = {}};
  allowing_refusal([&] {
    if (labelled) {
      schema = schema_of(read_dataset(file_path(), {}, options, one_thread));
      read_labelled(schema, file_path(), {}, options, one_thread);
      return;
    }
    const Table table = read_table(file_path(), options, one_thread);
    check_categories_exist(table);
    schema.features.clear();
    for (const Column& column : table.columns()) schema.features.push_back(column.field());
  });
  allowing_refusal([&] { check_batches_match_whole(schema, options); });
}

}  // namespace
}  // namespace weald

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < weald::choice_bytes) return -1;
  FuzzedDataProvider choices(data, weald::choice_bytes);
  const weald::ReadOptions options = weald::options_from(choices);
  const bool labelled = choices.ConsumeBool();
  weald::write_input({data + weald::choice_bytes, data + size}, choices);
  weald::read_in_every_way(options, labelled);
  return 0;
}
