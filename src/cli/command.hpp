// A subcommand is data: its options are defined once here, and the parser and help are made from them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wavelens::cli {

constexpr int kExitSuccess = 0;
constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

struct Option {
  std::string name;        // without dashes
  char letter = 0;         // the short form, if any
  std::string value_name;  // empty for a switch
  std::string help;
  std::vector<std::string> choices;  // empty if any value will do
  bool repeatable = false;
  std::string implied_value;  // if there is one, the value may be left out, and is otherwise joined by "="
};

// What the user typed for one subcommand.
struct Arguments {
  std::map<std::string, std::vector<std::string>> options;  // by name; only those that were given
  std::vector<std::string> operands;
  std::map<std::string, std::string> origins;  // of the options that a variable or a config file set

  bool has(const std::string& name) const { return options.contains(name); }
  std::optional<std::string> value(const std::string& name) const;
  std::vector<std::string> values(const std::string& name) const;
  // Throws UsageError unless the value is a number within the bounds.
  std::optional<double> number(const std::string& name, double lowest, double highest) const;
  // Likewise, of a length of time such as "90", "1.5m" or "250ms", in nanoseconds.
  std::optional<int64_t> duration_ns(const std::string& name, int64_t shortest_ns) const;
  // Likewise, of a size such as "4096", "64K" or "1MiB".
  std::optional<uint64_t> bytes(const std::string& name, uint64_t highest) const;

  // The option as the user knows it: "--io", "WAVELENS_IO" or "io (my.conf, line 3)".
  std::string spelling(const std::string& name) const;
  // Throws UsageError about its value.
  [[noreturn]] void refuse(const std::string& name, const std::string& remedy) const;
};

struct Command {
  std::string name;
  std::string summary;
  std::string operands;  // as the usage line shows them
  size_t max_operands = 0;
  bool takes_program = false;  // the first operand and all after it are another program's command line
  std::vector<Option> options;
  std::string footer;  // ends the help: examples, mostly
  // Returns the exit status. Throws Error or UsageError.
  std::function<int(const Arguments&)> run;
};

// Parses the command line, runs the subcommand that it names and reports its errors. Returns the exit status.
int dispatch(const std::vector<Command>& commands, int argc, char** argv);

}  // namespace wavelens::cli
