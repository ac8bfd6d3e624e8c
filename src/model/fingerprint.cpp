#include <algorithm>
#include <bit>
#include <cmath>

#include "base/random.h"
#include "weald/model.h"

namespace weald {
namespace {

// Every fit pays for this. With all the targets, so many rows are plenty to tell tables apart.
constexpr std::size_t sampled_rows = 64;

class Hash {
 public:
  void add(double cell) {
    const std::uint64_t bits = std::isnan(cell) ? 1 : std::bit_cast<std::uint64_t>(cell + 0.0);
    sum_ += Random(bits ^ (++position_ * 0xD1342543DE82EF95)).next();
  }
  std::uint64_t value() const { return sum_ >> 32 | 1; }

 private:
  std::uint64_t sum_ = 0;
  std::uint64_t position_ = 0;
};

}  // namespace

std::uint64_t fingerprint_of(const Dataset& data) {
  Hash hash;
  for (const Column& target : data.targets.columns()) {
    for (const double cell : target.to_vector()) hash.add(cell);
  }
  const std::size_t step = std::max<std::size_t>(1, data.rows() / sampled_rows);
  for (std::size_t row = 0; row < data.rows(); row += step) {
    for (const Column& feature : data.features.columns()) hash.add(feature[row]);
  }
  const std::uint64_t cells = hash.value();
  for (const double weight : data.weights) hash.add(weight);
  return cells << 32 | hash.value();
}

}  // namespace weald
