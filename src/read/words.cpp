#include "read/words.h"

#include <utility>

namespace weald {

std::int32_t Words::add(std::string_view text, std::size_t line, std::size_t cells) {
  std::array<char, head_bytes> start{};
  text.copy(start.data(), start.size());
  return add(text, head_of(start.data(), text.size()), line, cells);
}

std::int32_t Words::add_new(std::string_view text, Head head, std::size_t line, std::size_t cells) {
  // A small table is kept nearly empty, since each collision is a mispredicted branch.
  constexpr std::size_t small = 1024;
  if (words_.size() * (words_.size() < small ? 8 : 2) >= slots_.size()) {
    std::vector<Slot> larger(std::max<std::size_t>(8, slots_.size() * 4));
    for (const Slot slot : std::exchange(slots_, std::move(larger))) {
      if (slot.word >= 0) place(slot);
    }
  }
  const auto word = static_cast<std::int32_t>(words_.size());
  place({hash_of(text, head), word});
  words_.push_back({head, letters_.size(), text.size(), cells, line});
  letters_ += text;
  return word;
}

void Words::place(Slot slot) {
  std::size_t at = slot.hash;
  while (slots_[at & (slots_.size() - 1)].word >= 0) ++at;
  slots_[at & (slots_.size() - 1)] = slot;
}

}  // namespace weald
