#include <weald/weald.h>

#include <iostream>

int main() {
  // Four homes, by area and rooms. A table views the numbers without copying them.
  const std::vector<float> homes = {50, 2, 60, 2, 120, 4, 140, 5};
  const weald::Matrix matrix{.data = homes.data(), .rows = 4, .columns = 2};
  const weald::Dataset data{
      .features = weald::Table::view(matrix),
      .targets = weald::Table({weald::Column::numbers("price", {100, 100, 300, 300})})};
  const weald::Model model = weald::train(data, {.algorithm = weald::Algorithm::cart});

  const weald::Predictor predictor(model);
  const std::vector<float> home = {130, 4};
  const weald::Matrix row{.data = home.data(), .rows = 1, .columns = 2};
  std::cout << "predicted " << predictor.predict(row)[0][0] << '\n';
}
