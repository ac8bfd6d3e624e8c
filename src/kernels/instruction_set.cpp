#include "kernels/instruction_set.h"

#include "kernels/targets.h"

#include <hwy/targets.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "weald/error.h"

namespace weald::kernels {
namespace {

struct Level {
  std::string_view name;
  std::int64_t targets;
};

// "portable" is whatever Highway offers on any other processor: NEON, or plain C++.
constexpr std::array<Level, 4> levels = {
    {{"avx512", HWY_AVX3_DL}, {"avx512f", HWY_AVX3}, {"avx2", HWY_AVX2}, {"portable", -1}}};

std::int64_t usable_targets() {
  static const std::int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  return targets;
}

std::string_view apply_ceiling(std::string_view ceiling) {
  std::int64_t disabled = 0;
  bool reached = false;
  for (const Level& level : levels) {
    reached = reached || level.name == ceiling;
    if (reached && (level.targets & usable_targets()) != 0) {
      hwy::DisableTargets(disabled);
      return level.name;
    }
    disabled |= level.targets;
  }
  throw OptionError(
      "WEALD_ISA", "must be avx512, avx512f, avx2 or portable, not '" + std::string(ceiling) + "'");
}

std::string_view& current() {
  static std::string_view name = [] {
    const char* ceiling = std::getenv("WEALD_ISA");
    return apply_ceiling(ceiling != nullptr && *ceiling != 0 ? ceiling : levels.front().name);
  }();
  return name;
}

}  // namespace

std::vector<std::string_view> instruction_sets() {
  std::vector<std::string_view> names;
  for (const Level& level : levels) {
    if ((level.targets & usable_targets()) != 0) names.push_back(level.name);
  }
  return names;
}

std::string_view instruction_set() { return current(); }

void limit_instruction_set(std::string_view name) {
  std::string_view& chosen = current();
  chosen = apply_ceiling(name);
}

}  // namespace weald::kernels
