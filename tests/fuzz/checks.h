// What both fuzzers take for a fault, besides the sanitizers' findings.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "weald/control.h"
#include "weald/error.h"

namespace weald {

inline const Control one_thread{.threads = 1};

inline void check(bool holds, const char* fault) {
  if (holds) return;
  std::fprintf(stderr, "fault: %s\n", fault);
  std::abort();
}

/// Any exception but weald's own ends the run.
bool allowing_refusal(const auto& work) {
  try {
    work();
    return true;
  } catch (const Error&) {
    return false;
  }
}

inline bool same_numbers(const std::vector<double>& first, const std::vector<double>& second) {
  return std::equal(first.begin(), first.end(), second.begin(), second.end(),
                    [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); });
}

}  // namespace weald
