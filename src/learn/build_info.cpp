#include "weald/build_info.h"

#include "kernels/instruction_set.h"
#include "weald/control.h"

namespace weald {

BuildInfo build_info() {
#ifdef __clang__
  const char* compiler = "Clang " __clang_version__;
#else
  const char* compiler = "GCC " __VERSION__;
#endif
  return {WEALD_VERSION, compiler, std::string(kernels::instruction_set()), available_threads()};
}

}  // namespace weald
