#include "read/text_cells.h"

#include <algorithm>
#include <utility>

#include "read/number_buffer.h"

namespace weald {

void TextCells::reserve(std::size_t rows) {
  codes_.reserve(rows);
  prefer_huge_pages(codes_.data(), rows * sizeof(std::int32_t));
}

void TextCells::make_room(std::size_t rows, std::size_t workers) {
  codes_.resize(rows);
  by_worker_.resize(workers);
}

void TextCells::add(const Block& block, std::size_t column, RowRun run) {
  Words& words = by_worker_[run.worker];
  const std::string_view* cells = block.cells.data();
  std::int32_t* out = codes_.data() + run.first;
  if (block.is_padded) {
    for (const Row& row : block.rows)
      *out++ = words.add_padded(cells[row.first + column], row.line);
  } else {
    for (const Row& row : block.rows) *out++ = words.add(cells[row.first + column], row.line);
  }
}

std::size_t TextCells::fewest_words() const {
  std::size_t most = 0;
  for (const Words& words : by_worker_) most = std::max(most, words.size());
  return most;
}

Words TextCells::merge(std::span<const RowRun> runs, std::vector<std::int32_t>& codes) {
  struct Sighting {
    std::size_t line;
    std::uint32_t worker, word;
  };
  const std::vector<Words> by_worker = std::exchange(by_worker_, {});
  std::vector<Sighting> sightings;
  std::vector<std::vector<std::int32_t>> new_code(by_worker.size());
  for (std::uint32_t worker = 0; worker < by_worker.size(); ++worker) {
    new_code[worker].resize(by_worker[worker].size());
    for (std::uint32_t word = 0; word < by_worker[worker].size(); ++word) {
      sightings.push_back({by_worker[worker].first_line(word), worker, word});
    }
  }
  std::sort(sightings.begin(), sightings.end(),
            [](const Sighting& a, const Sighting& b) { return a.line < b.line; });
  Words merged;
  for (const auto [line, worker, word] : sightings) {
    new_code[worker][word] =
        merged.add(by_worker[worker][word], line, by_worker[worker].cells(word));
  }
  codes = std::exchange(codes_, {});
  for (const RowRun run : runs) {
    const std::int32_t* own = new_code[run.worker].data();
    for (std::int32_t& code : std::span(codes).subspan(run.first, run.count)) code = own[code];
  }
  return merged;
}

}  // namespace weald
