// The only file that includes CLI11, which is slow to compile.
#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <span>

#include "base/error.hpp"
#include "base/log.hpp"
#include "cli/command.hpp"
#include "cli/completion.hpp"
#include "cli/hints.hpp"
#include "cli/manual.hpp"
#include "cli/output.hpp"
#include "cli/settings.hpp"

namespace wavelens::cli {
namespace {

using Words = std::span<const std::string>;

const Option kHelpOption{"help", 'h', "", "Show this help", {}, true};

std::string see_help(const Command& command) {
  return fmt::format("See 'wavelens {} --help'.", command.name);
}

// Sets operands apart from options, which it spells out as "--name" and "value". Operands never reach CLI11,
// which gives a meaning to words such as "[a,b]", "++" and a second "--".
class WordSorter {
 public:
  WordSorter(const Command& command, Words words) : command_(command), rest_(words) {
    while (!rest_.empty() && !(command.takes_program && !operands.empty())) {
      const std::string& word = take_word();
      if (word == "--") break;
      sort(word);
    }
    operands.insert(operands.end(), rest_.begin(), rest_.end());
  }

  std::vector<std::string> option_words;
  std::vector<std::string> operands;
  std::set<std::string> turned_off;

 private:
  const std::string& take_word() {
    const std::string& word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  void sort(const std::string& word) {
    const bool is_sql_comment = word.starts_with("--") && word.find_first_of(" \n") < word.find('=');
    if (word.size() < 2 || word[0] != '-' || is_sql_comment) {
      operands.push_back(word);
    } else if (const Option* option = find_opposite(word)) {
      turned_off.insert(option->name);
    } else if (word[1] == '-') {
      const size_t equals = word.find('=');
      add(find_option(word.substr(0, equals)),
          equals == std::string::npos ? std::nullopt : std::optional(word.substr(equals + 1)));
    } else {
      add_letters(word);
    }
  }

  void add_letters(const std::string& word) {
    for (size_t i = 1; i < word.size(); ++i) {
      const Option& option = find_option({'-', word[i]}, "-" + word);
      if (!option.value_name.empty() && i + 1 < word.size()) return add(option, word.substr(i + 1));
      add(option, std::nullopt);
    }
  }

  const Option* find_opposite(const std::string& word) const {
    for (const Option& option : command_.options) {
      if (word == "--" + opposite_of(option.name)) return &option;
    }
    return nullptr;
  }

  const Option& find_option(const std::string& spelling, const std::string& meant = {}) const {
    if (spelling == "-h" || spelling == "--help") return kHelpOption;
    std::vector<std::string> names = {"--help"};
    for (const Option& option : command_.options) {
      names.push_back("--" + option.name);
      if (spelling == names.back() || spelling == std::string{'-', option.letter}) return option;
    }
    throw UsageError(fmt::format("{} has no option {}", command_.name, spelling),
                     did_you_mean(meant.empty() ? spelling : meant, names) + see_help(command_));
  }

  void add(const Option& option, std::optional<std::string> value) {
    option_words.push_back("--" + option.name);
    turned_off.erase(option.name);
    if (option.value_name.empty()) {
      if (value) throw UsageError(fmt::format("--{} takes no value", option.name), see_help(command_));
      return;
    }
    if (!value && !option.implied_value.empty()) value = implied_value(option);
    if (!value && (rest_.empty() || rest_.front() == "--")) {
      throw UsageError(fmt::format("--{} needs a value, {}", option.name, option.value_name),
                       option.choices.empty() ? see_help(command_) : choose_from("", option.choices));
    }
    option_words.push_back(value ? *value : take_word());
  }

  // Otherwise "--heap exact" would try to run a program called exact.
  std::string implied_value(const Option& option) const {
    if (rest_.empty() || std::count(option.choices.begin(), option.choices.end(), rest_.front()) == 0)
      return option.implied_value;
    throw UsageError(fmt::format("--{} takes its value after =", option.name),
                     fmt::format("Write --{}={}.", option.name, rest_.front()));
  }

  const Command& command_;
  Words rest_;
};

class HelpFormatter : public CLI::Formatter {
 public:
  explicit HelpFormatter(const Command& command) : command_(command) { column_width(26); }

  std::string make_help(const CLI::App* app, std::string, CLI::AppFormatMode mode) const override {
    std::string text =
        fmt::format("{}\n\nUsage: wavelens {} [OPTIONS]{}{}\n{}", command_.summary, command_.name,
                    command_.operands.empty() ? "" : " ", command_.operands, make_groups(app, mode));
    if (!command_.footer.empty()) text += "\n" + command_.footer;
    return text.ends_with('\n') ? text : text + "\n";
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    for (const Option& ours : command_.options) {
      if (!ours.implied_value.empty() && option->check_lname(ours.name)) return "[=" + ours.value_name + "]";
    }
    return option->get_items_expected_max() == 0 ? "" : " " + option->get_type_name();
  }

 private:
  const Command& command_;
};

void declare_options(CLI::App& app, const Command& command) {
  app.formatter(std::make_shared<HelpFormatter>(command));
  app.set_help_flag("-h,--help", kHelpOption.help);
  for (const Option& option : command.options) {
    const std::string names =
        (option.letter == 0 ? "" : fmt::format("-{},", option.letter)) + "--" + option.name;
    std::string help = option.help;
    if (!option.choices.empty()) help += "\n" + choose_from("", option.choices);
    if (option.value_name.empty()) {
      app.add_flag(names)->description(help);
      continue;
    }
    app.add_option(names)
        ->description(help)
        ->type_name(option.value_name)
        ->allow_extra_args(false)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
}

void check_values(const Option& option, const std::vector<std::string>& values) {
  if (values.size() > 1 && !option.repeatable) {
    throw UsageError(fmt::format("--{} was given more than once", option.name), "Give it only once.");
  }
  for (const std::string& value : values) check_choice(option, "--" + option.name, value);
}

int run_command(const std::vector<Command>& commands, const Command& defined, Words words) {
  Command command = defined;
  command.options.push_back(config_option());
  WordSorter sorted(command, words);
  CLI::App app;
  declare_options(app, command);
  try {
    app.parse(std::vector<std::string>(sorted.option_words.rbegin(), sorted.option_words.rend()));
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return kExitSuccess;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what(), see_help(command));
  }

  Arguments arguments{{}, std::move(sorted.operands)};
  for (const Option& option : command.options) {
    const CLI::Option* given = app.get_option("--" + option.name);
    if (given->count() == 0 || sorted.turned_off.contains(option.name)) continue;
    if (!option.value_name.empty()) check_values(option, given->results());
    arguments.options[option.name] = given->results();
  }
  if (!command.takes_program && arguments.operands.size() > command.max_operands) {
    throw UsageError(
        fmt::format("{} did not expect '{}'", command.name, arguments.operands[command.max_operands]),
        fmt::format("Usage: wavelens {} [OPTIONS] {}", command.name, command.operands));
  }
  add_settings(commands, defined, std::move(sorted.turned_off), arguments);
  return command.run(arguments);
}

std::string overview(const std::vector<Command>& commands) {
  std::string text = "wavelens shows where a program's time goes, on the CPU and the GPU.\n\n";
  text += "Usage: wavelens COMMAND [OPTIONS] ...\n\nCommands:\n";
  for (const Command& command : commands) text += fmt::format("  {:<12}{}\n", command.name, command.summary);
  return text +
         "\nStart with:\n  wavelens record -- ./program\n  wavelens report\n\n"
         "'wavelens help COMMAND' shows a command's options, and 'wavelens --version' the version.\n"
         "'wavelens --completion bash', zsh or fish prints a script for that shell.\n";
}

const Command& find_command(const std::vector<Command>& commands, const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  if (name.starts_with('-')) {
    throw UsageError(fmt::format("a command must come before {}", name),
                     did_you_mean(name, {"--help", "--version"}) + choose_from("", names));
  }
  throw UsageError(fmt::format("there is no command '{}'", name), choose_from(name, names));
}

std::vector<Command> with_config_option(std::vector<Command> commands) {
  for (Command& command : commands) command.options.push_back(config_option());
  return commands;
}

int run(const std::vector<Command>& commands, Words words) {
  if (words.empty()) {
    [[maybe_unused]] const int nowhere_to_report = write_all(STDERR_FILENO, overview(commands));
    return kExitUsage;
  }
  const auto asks_for_help = [](const std::string& word) {
    return word == "help" || word == "--help" || word == "-h";
  };
  if (words[0] == "--version") {
    print("wavelens " WAVELENS_VERSION "\n");
  } else if (words[0] == "--completion") {
    print(completion_script(with_config_option(commands), words.size() == 2 ? words[1] : ""));
  } else if (words[0] == "--man") {
    print(words.size() == 1 ? overview_page(commands)
                            : command_page(find_command(with_config_option(commands), words[1])));
  } else if (!asks_for_help(words[0])) {
    return run_command(commands, find_command(commands, words[0]), words.subspan(1));
  } else if (words.size() > 1 && !asks_for_help(words[1])) {
    return run_command(commands, find_command(commands, words[1]), std::vector<std::string>{"--help"});
  } else {
    print(overview(commands));
  }
  return kExitSuccess;
}

}  // namespace

int dispatch(const std::vector<Command>& commands, int argc, char** argv) {
  try {
    return run(commands, std::vector<std::string>(argv + std::min(argc, 1), argv + argc));
  } catch (const OutputClosed&) {
    return kExitSuccess;
  } catch (const UsageError& error) {
    tell(error.what(), error.remedy());
    return kExitUsage;
  } catch (const Error& error) {
    tell(error.what(), error.remedy());
  } catch (const std::bad_alloc&) {
    tell("out of memory", "Free some memory, or raise the limit on it (ulimit -v).");
  } catch (const std::exception& error) {
    tell(fmt::format("internal error: {}", error.what()), "This is a fault in wavelens. Please report it.");
  }
  return kExitFailure;
}

}  // namespace wavelens::cli
