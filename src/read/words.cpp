#include "read/words.h"

#include <algorithm>
#include <utility>

namespace weald {

void Words::grow() {
  std::vector<Slot> larger(std::max<std::size_t>(8, slots_.size() * 4));
  for (const Slot& slot : slots_) {
    if (slot.word < 0) continue;
    std::size_t at = slot.hash;
    while (larger[at & (larger.size() - 1)].word >= 0) ++at;
    larger[at & (larger.size() - 1)] = slot;
  }
  slots_ = std::move(larger);
}

}  // namespace weald
