#pragma once

namespace weald {

/// A threshold that `below` passes and `above` does not: their middle, wherever there is one.
inline double midway(double below, double above) {
  const double middle = below / 2 + above / 2;
  return middle >= below && middle < above ? middle : below;
}

/// `midway`, moved by a negligible amount if it then prints shorter: 2.45, not 2.449999988.
double short_midway(double below, double above);

}  // namespace weald
