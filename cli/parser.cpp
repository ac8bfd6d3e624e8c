// The only file that sees CLI11, which is slow to compile.
#include "parser.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "help.h"

namespace weald::cli {
namespace {

CLI::Option* add_parameter(CLI::App& app, const Parameter& parameter) {
  using Kind = Parameter::Kind;
  if (parameter.kind == Kind::flag) return app.add_flag(parameter.name)->disable_flag_override();
  CLI::Option* option = app.add_option(parameter.name)->type_size(1)->expected(1);
  if (parameter.kind == Kind::repeated) option->take_all();
  return option;
}

[[noreturn]] void refuse_extra(const Command& command, const std::string& extra) {
  if (extra.size() < 2 || extra.front() != '-') {
    throw UsageError("'" + extra + "' is one argument too many");
  }
  const std::string typed = extra.substr(0, extra.find('='));
  std::vector<std::string> flags;
  for (const Parameter& parameter : command.parameters) {
    flags.push_back(split_list(parameter.name).back());
  }
  throw UsageError(command.name + " has no option " + typed + suggestion(typed, flags));
}

}  // namespace

bool parse_arguments(const Command& command, std::span<char* const> arguments) {
  CLI::App app;
  app.allow_extras();
  std::vector<CLI::Option*> options;
  options.reserve(command.parameters.size());
  for (const Parameter& each : command.parameters) options.push_back(add_parameter(app, each));
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    return false;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  for (const std::string& extra : app.remaining()) {
    if (extra != "--") refuse_extra(command, extra);
  }
  for (std::size_t index = 0; index < options.size(); ++index) {
    const Parameter& parameter = command.parameters[index];
    const std::vector<std::string>& given = options[index]->results();
    if (given.empty() && parameter.kind == Parameter::Kind::required) {
      throw UsageError(parameter.name + " is missing: " + usage_line(command));
    }
    if (given.size() > 1 && parameter.kind == Parameter::Kind::option) {
      throw UsageError(split_list(parameter.name).back() + " is given more than once");
    }
    for (const std::string& text : given) parameter.receive(text);
  }
  return true;
}

}  // namespace weald::cli
