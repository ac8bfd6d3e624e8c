#include "weald/gains.h"

#include "command.h"
#include "inputs.h"
#include "output.h"

namespace weald::cli {
namespace {

struct GainsArguments {
  TrainingData data;
  GainsOptions options;
  bool branches = false;
  bool json = false;
};

void declare_gains(Command& command) {
  auto& given = command.state<GainsArguments>();
  command.details =
      "Sets out the working at one node: its entropy and Gini, and for each column the "
      "conditional entropy, gain, split information, gain ratio, Gini index and best cut. The "
      "tests that ID3, C4.5 and CART would choose there are marked.";
  command.input("DATA", given.data.path, "A table whose target holds classes");
  command.repeated("--where", "CONDITION",
                   "Go down a branch, written as `weald show` prints it; may be repeated",
                   [&given](const std::string& text) { given.options.where.push_back(text); });
  command.flag("--share-missing", given.options.share_missing,
               "Take a share of each row with no value down a branch, as C4.5 does");
  command.flag("--branches", given.branches, "Also print each branch's counts, entropy and Gini");
  command.json_flag(given.json);
  given.data.add_options(command);
  command.example("weald gains weather.csv");
  command.example("weald gains weather.csv --where 'outlook = sunny' --branches");
  command.run = [&given](Console& console) {
    const Dataset data = given.data.read(console, Task::classification);
    const Gains found = gains(data, given.options, console.control());
    print(given.json ? gains_json(found) : gains_text(found, given.branches));
  };
}

const Registration gains_command(Topic::data, "gains",
                                 "Show each column's entropy, gain and Gini at a node",
                                 declare_gains);

}  // namespace
}  // namespace weald::cli
