#include "cli/command.h"

#include <CLI/CLI.hpp>
#include <map>

#include "base/text.h"
#include "base/version.h"
#include "cli/completion.h"
#include "jobs/case_options.h"
#include "jobs/fleet.h"
#include "jobs/tuning/console.h"
#include "lookup/contents.h"
#include "plan/compiler.h"
#include "plan/kernel.h"
#include "store/schema.h"

namespace vkb {
namespace {

// CLI11 says only that an argument was not expected.
[[noreturn]] void refuse_extra(const CLI::App& app, const std::string& extra) {
  std::vector<std::string> valid;
  if (extra.starts_with('-')) {
    for (const CLI::Option* option : app.get_options()) valid.push_back(option->get_name());
    throw input_error("{}", unknown_name("option", extra.substr(0, extra.find('=')), valid));
  }
  for (const CLI::App* command : app.get_subcommands({})) valid.push_back(command->get_name());
  if (valid.empty()) throw input_error("unexpected argument '{}'; see vkbench {} --help", extra, app.get_name());
  throw input_error("{}", unknown_name("command", extra, valid));
}

// `vkbench complete WORDS...`, which the scripts for the shells call.
ExitCode complete(const CLI::App& app) {
  Grammar grammar;
  for (const CLI::App* command : app.get_subcommands({})) {
    for (const CLI::Option* option : command->get_options()) {
      if (!option->nonpositional()) continue;
      grammar[command->get_name()][option->get_name()] = option->get_expected_max() > 0 ? option->get_type_name() : "";
    }
  }
  for (const std::string& word : completions(grammar, std::span(command_arguments()).subspan(1)))
    print_result(word + "\n");
  return ExitCode::Done;
}

}  // namespace

void Flags::toggle(const std::string& name, bool& target, const std::string& help) {
  app_.add_flag(name, target, help);
}

void Flags::text(const std::string& name, const std::string& hint, std::string& target, const std::string& help,
                 bool required) {
  const auto not_empty = [](const std::string& value) {
    return std::string(value.empty() ? "the value is empty" : "");
  };
  app_.add_option(name, target, help)->type_name(hint)->required(required)->check(not_empty);
}

void Flags::texts(const std::string& name, const std::string& hint, std::vector<std::string>& target,
                  const std::string& help) {
  app_.add_option(name, target, help)->type_name(hint)->allow_extra_args(!name.starts_with("-"));
}

void Flags::program(std::vector<std::string>& target) {
  program_ = &target;
  app_.footer("The program and its arguments follow --.\n\n" + app_.get_footer());
}

void Flags::number(const std::string& name, std::optional<size_t>& target, int64_t least, int64_t most,
                   const std::string& help) {
  const auto read = [=, &target](const std::string& given) {
    const auto value = parse_integer(given);
    if (!value || *value < least || *value > most) {
      throw input_error("{} takes a whole number from {} to {}, not '{}'", name, least, most, given);
    }
    target = *value;
  };
  app_.add_option_function<std::string>(name, read, help)->type_name("N");
}

ExitCode run_command_line(const std::vector<std::string>& arguments, std::string_view commit) {
  command_arguments() = arguments;
  CLI::App app("Verifies, times and tunes Vulkan compute kernels.", "vkbench");
  app.set_version_flag(
      "--version",
      fmt::format("vkbench {} (commit {}, {}, database schema {}, table format {}, manifest schema {})", version(),
                  commit, Compiler::version(), schema_version(), lookup::kFormatVersion, kManifestSchema));
  // On Windows, CLI11 would take the path /data/a.db for an option.
  app.allow_windows_style_options(false);
  app.allow_extras()->require_subcommand(0, 1);
  std::map<const CLI::App*, std::function<ExitCode()>> actions;
  std::vector<std::string> own = arguments;
  std::string lacks_program;
  for (const Command& command : all_commands()) {
    CLI::App* parser = app.add_subcommand(command.name, command.summary)->footer("Example:\n  " + command.example);
    Flags flags(*parser);
    const auto execute = command.declare(flags);
    if (flags.program() && !arguments.empty() && arguments[0] == command.name) {
      const auto dashes = std::ranges::find(arguments, "--");
      own.assign(arguments.begin(), dashes);
      if (dashes != arguments.end()) flags.program()->assign(dashes + 1, arguments.end());
      if (flags.program()->empty()) lacks_program = "name the program after --, as in: " + command.example;
    }
    actions[parser] = [execute, steps = flags.steps()] {
      for (const auto& step : steps) step();
      return execute();
    };
  }
  if (!arguments.empty() && arguments[0] == "complete") return complete(app);
  const auto refuse_extras = [&] {
    if (!lacks_program.empty()) throw input_error("{}", lacks_program);
    if (!app.remaining().empty()) refuse_extra(app, app.remaining().front());
    for (const CLI::App* chosen : app.get_subcommands()) {
      if (!chosen->remaining().empty()) refuse_extra(*chosen, chosen->remaining().front());
    }
  };
  try {
    app.parse(std::vector(own.rbegin(), own.rend()));
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return ExitCode::Done;
  } catch (const CLI::ParseError& error) {
    refuse_extras();
    throw input_error("{}; see --help", error.what());
  }
  refuse_extras();
  if (app.get_subcommands().empty()) throw input_error("name a command.\n\n{}", app.help());
  try {
    return actions.at(app.get_subcommands().front())();
  } catch (const NothingLeft& empty) {
    if (app.get_subcommands().front()->count("--json") > 0) print_result(empty.document);
    throw;
  }
}

}  // namespace vkb
