// The different texts in a column. Cells are judged here, once for each spelling.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace weald {

/// Words are numbered as they first occur.
class Words {
 public:
  /// Counts `cells` more of `text`, and gives its number.
  std::int32_t add(std::string_view text, std::size_t line, std::size_t cells = 1) {
    if (words_.size() * 2 >= slots_.size()) grow();
    const std::uint32_t hash = hash_of(text);
    for (std::size_t at = hash;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.word < 0) {
        slot = {hash, static_cast<std::int32_t>(words_.size())};
        words_.push_back({letters_.size(), text.size(), 0, line});
        letters_ += text;
      } else if (slot.hash != hash || (*this)[slot.word] != text) {
        continue;
      }
      words_[slot.word].cells += cells;
      return slot.word;
    }
  }

  std::size_t size() const { return words_.size(); }
  std::string_view operator[](std::size_t word) const {
    return {letters_.data() + words_[word].start, words_[word].length};
  }
  std::size_t cells(std::size_t word) const { return words_[word].cells; }
  std::size_t first_line(std::size_t word) const { return words_[word].first_line; }

 private:
  struct Word {
    std::size_t start, length, cells, first_line;
  };
  struct Slot {
    std::uint32_t hash = 0;
    std::int32_t word = -1;
  };

  template <class Integer>
  static std::uint64_t load(const char* bytes) {
    Integer value = 0;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }

  static std::uint32_t hash_of(std::string_view text) {
    const auto mix = [](std::uint64_t bits) {
      bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
      return (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
    };
    const char* first = text.data();
    const char* last = first + text.size();
    std::uint64_t hash = text.size() << 56;
    if (text.size() >= 8) {
      for (; last - first > 8; first += 8) hash = mix(hash ^ load<std::uint64_t>(first));
      hash ^= load<std::uint64_t>(last - 8);
    } else if (text.size() >= 4) {
      hash ^= load<std::uint32_t>(first) << 32 | load<std::uint32_t>(last - 4);
    } else if (!text.empty()) {
      hash ^= load<std::uint8_t>(first) << 16 | load<std::uint8_t>(first + text.size() / 2) << 8 |
              load<std::uint8_t>(last - 1);
    }
    return static_cast<std::uint32_t>(mix(hash) >> 32);
  }

  void grow();

  std::string letters_;
  std::vector<Word> words_;
  std::vector<Slot> slots_;
};

}  // namespace weald
