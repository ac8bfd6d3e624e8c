#include <weald/weald.h>

#include <iostream>

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const weald::Dataset data = weald::read_dataset(arguments[1]);
  const weald::Model model = weald::train(data, {.trees = 200});
  weald::save(model, "model.weald");

  const weald::Model loaded = weald::load("model.weald");
  const weald::Predictions predictions = weald::predict(loaded, data.features);
  const auto& classes = loaded.schema.targets[0].categories;
  std::cout << "first row: " << classes[weald::likeliest(predictions[0])] << '\n';
}
