#include "cli/settings.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "base/error.hpp"
#include "cli/config_file.hpp"
#include "cli/hints.hpp"

namespace wavelens::cli {
namespace {

constexpr std::string_view kPrefix = "WAVELENS_";
constexpr const char* kConfigVariable = "WAVELENS_CONFIG";
// Its options need neither a section nor the command's name in a variable.
constexpr std::string_view kMainCommand = "record";

// The last four are what environment modules and package managers set for anything that they install.
constexpr const char* kOtherVariables[] = {
    kConfigVariable,  "WAVELENS_SESSION",    "WAVELENS_SERVED",        "WAVELENS_GPU_PLAN",  "WAVELENS_AVOID",
    "WAVELENS_CUPTI", "WAVELENS_DEBUG_PATH", "WAVELENS_TRACE_DECODER", "WAVELENS_BUILD_DIR", "WAVELENS_ROOT",
    "WAVELENS_HOME",  "WAVELENS_DIR",        "WAVELENS_VERSION"};

// One name by which an option can be set.
struct Key {
  const Command* command;
  const Option* option;
  std::string name;

  bool is_opposite() const { return name != option->name; }
  bool is_worth_suggesting() const { return !is_opposite() || !name.starts_with("no-"); }
  std::string variable() const {
    std::string text = command->name == kMainCommand ? name : command->name + "-" + name;
    for (char& c : text) c = c == '-' ? '_' : static_cast<char>(std::toupper(c));
    return std::string(kPrefix) + text;
  }
};

struct Setting {
  const Key* key;
  std::optional<std::string> value;  // none turns the option off
  std::string origin;
};

std::vector<Key> keys_of(const std::vector<Command>& commands) {
  std::vector<Key> keys;
  for (const Command& command : commands) {
    for (const Option& option : command.options) {
      keys.push_back({&command, &option, option.name});
      keys.push_back({&command, &option, opposite_of(option.name)});
    }
  }
  return keys;
}

std::optional<bool> truth_of(const std::string& text) {
  const std::string word = plain_name(text);
  if (word == "1" || word == "on" || word == "yes" || word == "true") return true;
  if (word == "0" || word == "off" || word == "no" || word == "false") return false;
  return std::nullopt;
}

// None for one that says nothing, such as "no-delay = off".
std::optional<Setting> interpret(const Key& key, const std::optional<std::string>& text,
                                 const std::string& origin) {
  const Option& option = *key.option;
  const std::optional<bool> truth = text ? truth_of(*text) : true;
  const bool is_switch = option.value_name.empty();
  const bool works_as_switch = is_switch || !option.implied_value.empty();
  if (!truth && (is_switch || key.is_opposite()))
    throw UsageError(fmt::format("{} cannot be '{}'", origin, *text), "Give on or off, or else 1 or 0.");
  if (truth && (works_as_switch || key.is_opposite())) {
    if (*truth == key.is_opposite()) return Setting{&key, std::nullopt, origin};
    return works_as_switch ? std::optional(Setting{&key, option.implied_value, origin}) : std::nullopt;
  }
  if (text.value_or("").empty())
    throw UsageError(origin + " needs a value",
                     fmt::format("Write: {} = {}", option.name, option.value_name));
  const std::string value = option.choices.empty() ? *text : plain_name(*text);
  check_choice(option, origin, value);
  return Setting{&key, value, origin};
}

[[noreturn]] void refuse_variable(const std::string& name, const std::vector<Key>& keys) {
  std::vector<std::string> names(std::begin(kOtherVariables), std::end(kOtherVariables));
  for (const Key& key : keys) {
    if (key.is_worth_suggesting()) names.push_back(key.variable());
  }
  for (std::string& known : names) known.erase(0, kPrefix.size());  // it would make all of them seem near
  const std::string near = nearest(std::string_view(name).substr(kPrefix.size()), names);
  throw UsageError(fmt::format("the variable {} is not one of wavelens's settings", name),
                   near.empty()
                       ? "Unset it. Each option of 'wavelens record --help' has a variable, as --io has "
                         "WAVELENS_IO."
                       : fmt::format("Did you mean '{}{}'? If not, unset it.", kPrefix, near));
}

// An empty variable counts as unset.
std::vector<Setting> variable_settings(const std::vector<Key>& keys, const Command& command) {
  std::vector<Setting> settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (!text.starts_with(kPrefix) || equals >= text.size() - 1) continue;
    const std::string name(text.substr(0, equals));
    if (std::count(std::begin(kOtherVariables), std::end(kOtherVariables), name) != 0) continue;
    const auto key =
        std::find_if(keys.begin(), keys.end(), [&](const Key& one) { return one.variable() == name; });
    // A stray variable may spoil a recording, but should not keep anyone from reading one.
    if (key == keys.end() && command.name == kMainCommand) refuse_variable(name, keys);
    if (key == keys.end() || key->command != &command) continue;
    if (auto setting = interpret(*key, std::string(text.substr(equals + 1)), name))
      settings.push_back(*setting);
  }
  return settings;
}

const Key& find_key(const std::vector<Key>& keys, const ConfigLine& line) {
  const std::string_view section = line.section.empty() ? kMainCommand : line.section;
  std::vector<std::string> names;
  std::string elsewhere;
  for (const Key& key : keys) {
    const bool is_in_section = key.command->name == section;
    if (key.name == line.name && is_in_section) return key;
    if (key.name == line.name && elsewhere.empty()) elsewhere = key.command->name;
    if (is_in_section && key.is_worth_suggesting()) names.push_back(key.name);
  }
  throw UsageError(fmt::format("{}: {} has no option '{}'", line.place, section, line.name),
                   elsewhere.empty()
                       ? did_you_mean(line.name, names) + fmt::format("See 'wavelens {} --help'.", section)
                       : fmt::format("Put it below a line [{}].", elsewhere));
}

void check_section(const std::vector<Command>& commands, const ConfigLine& line) {
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == line.section) return;
    names.push_back(command.name);
  }
  throw UsageError(fmt::format("{}: there is no command '{}'", line.place, line.section),
                   choose_from(line.section, names));
}

std::vector<Setting> file_settings(const std::string& path, const std::vector<Command>& commands,
                                   const std::vector<Key>& keys, const Command& command) {
  std::vector<Setting> settings;
  for (const ConfigLine& line : read_config_file(path)) {
    if (line.name.empty()) {
      check_section(commands, line);
      continue;
    }
    const Key& key = find_key(keys, line);
    const std::optional<Setting> setting =
        interpret(key, line.value, fmt::format("{} ({})", line.name, line.place));
    if (setting && key.command == &command) settings.push_back(*setting);
  }
  return settings;
}

std::string config_path(const Arguments& arguments, const std::set<std::string>& turned_off) {
  if (turned_off.contains("config")) return "";
  if (arguments.value("config") == "") arguments.refuse("config", "Name a file, or use --no-config.");
  const char* variable = std::getenv(kConfigVariable);
  return arguments.value("config").value_or(variable != nullptr && *variable != 0 ? variable
                                                                                  : default_config_file());
}

// One source decides an option wholly, so a list in a later one is not added to it.
void apply(const std::vector<Setting>& settings, std::set<std::string>& decided, Arguments& arguments) {
  std::map<std::string, const Setting*> first_by_name;
  for (const Setting& setting : settings) {
    const Option& option = *setting.key->option;
    const Setting& first = *first_by_name.try_emplace(option.name, &setting).first->second;
    if (first.value != setting.value && !(option.repeatable && first.value && setting.value))
      throw UsageError(fmt::format("{} contradicts {}", setting.origin, first.origin), "Keep one of them.");
    if (decided.contains(option.name) || !setting.value) continue;
    arguments.options[option.name].push_back(*setting.value);
    arguments.origins[option.name] = setting.origin;
  }
  for (const auto& [name, setting] : first_by_name) decided.insert(name);
}

}  // namespace

Option config_option() {
  return {"config", 0, "FILE", "Read options from this file (default: ~/.config/wavelens/config)"};
}

std::string opposite_of(const std::string& name) {
  return name.starts_with("no-") ? name.substr(3) : "no-" + name;
}

void check_choice(const Option& option, const std::string& spelling, const std::string& value) {
  if (option.choices.empty() || std::count(option.choices.begin(), option.choices.end(), value) != 0) return;
  throw UsageError(fmt::format("{} cannot be '{}'", spelling, value), choose_from(value, option.choices));
}

void add_settings(const std::vector<Command>& commands, const Command& command,
                  std::set<std::string> turned_off, Arguments& arguments) {
  const std::vector<Key> keys = keys_of(commands);
  const std::string path = config_path(arguments, turned_off);
  std::set<std::string> decided = std::move(turned_off);
  for (const auto& [name, values] : arguments.options) decided.insert(name);
  apply(variable_settings(keys, command), decided, arguments);
  if (!path.empty()) apply(file_settings(path, commands, keys, command), decided, arguments);
}

}  // namespace wavelens::cli
