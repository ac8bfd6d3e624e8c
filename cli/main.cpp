#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <span>

#include "command.h"
#include "help.h"
#include "output.h"
#include "parser.h"
#include "weald/build_info.h"

namespace weald::cli {
namespace {

constexpr int failure_status = 1;
constexpr int usage_status = 2;
constexpr int max_threads = 4096;

using Commands = std::vector<std::unique_ptr<Command>>;

Command& find_command(const Commands& commands, std::string_view name) {
  std::vector<std::string> names;
  for (const auto& command : commands) {
    if (command->name == name) return *command;
    names.push_back(command->name);
  }
  const std::string hint = suggestion(name, names);
  throw UsageError(fmt::format("there is no command '{}'{}", name,
                               hint.empty() ? "; `weald --help` lists them" : hint));
}

void add_console_options(Command& command, Console& console) {
  command.heading("Running");
  command.custom("--threads", "N", "Threads to use; results do not depend on it [all]",
                 [&console](const std::string& text) {
                   parse_value("--threads", text, console.threads);
                   if (console.threads < 1 || console.threads > max_threads) {
                     throw UsageError(fmt::format("--threads must be from 1 to {}", max_threads));
                   }
                 });
  command.flag("-q,--quiet", console.quiet, "No progress bar and no notes");
}

void print_version() {
  const BuildInfo build = build_info();
  print(fmt::format("weald {} ({}; {}; {} threads)\n", build.version, build.compiler,
                    build.instruction_set, build.threads));
}

void run_program(std::span<char* const> arguments) {
  const Commands commands = declare_commands();
  const std::string_view first = arguments.empty() ? "help" : arguments.front();
  const bool wants_help = first == "help" || first == "--help" || first == "-h";
  if (first == "--version") {
    print_version();
  } else if (wants_help && arguments.size() < 2) {
    print(program_help(commands));
  } else {
    Command& command = find_command(commands, wants_help ? arguments[1] : first);
    Console console;
    add_console_options(command, console);
    if (wants_help || !parse_arguments(command, arguments.subspan(1))) {
      print(command_help(command));
      return;
    }
    command.check_files();
    command.run(console);
  }
}

/// The core names an option by its field: `max_depth` is typed `--max-depth`.
std::string spell_as_flag(const OptionError& error) {
  if (error.option() == "monotonic") return "--increasing or --decreasing " + error.complaint();
  std::string flag = "--" + error.option();
  std::replace(flag.begin(), flag.end(), '_', '-');
  return flag + " " + error.complaint();
}

int exit_status_of(std::span<char* const> arguments) {
  try {
    run_program(arguments);
    erase_progress_bar();
    return arguments.empty() ? usage_status : 0;
  } catch (const UsageError& error) {
    print_error(error.what());
    return usage_status;
  } catch (const OptionError& error) {
    print_error(spell_as_flag(error));
    return usage_status;
  } catch (const std::bad_alloc&) {
    print_error("out of memory; try fewer rows, trees or threads, or a larger --min-leaf");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return failure_status;
}

}  // namespace
}  // namespace weald::cli

int main(int count, char** arguments) {
  weald::cli::handle_signals();
  return weald::cli::exit_status_of({arguments + 1, arguments + count});
}
