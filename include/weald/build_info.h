#pragma once

#include <string>

namespace weald {

struct BuildInfo {
  std::string version;
  std::string compiler;
  /// What the kernels run on here: `avx512`, `avx512f` (without VBMI2), `avx2` or `portable`. The
  /// environment variable WEALD_ISA, set to one of these, puts a ceiling on it.
  std::string instruction_set;
  int threads = 1;
};

BuildInfo build_info();

}  // namespace weald
