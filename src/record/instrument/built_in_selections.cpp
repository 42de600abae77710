#include "record/instrument/built_in_selections.hpp"

#include <map>
#include <optional>

#include "base/error.hpp"
#include "binary/instrument/copy.hpp"

namespace wavelens::record {
namespace {

std::optional<TraceOptions> read_selection(const std::string& path, const SelectionParser& parse) {
  const std::vector<std::string> command = binary::embedded_command(open_regular_file(path).get());
  try {
    return command.empty() ? std::nullopt : std::optional(parse(command));
  } catch (const Error&) {
    return std::nullopt;  // it was damaged after it was written
  }
}

}  // namespace

void use_built_in_selections(TraceOptions& options, const std::string& first_file, SelectionParser parse) {
  std::map<std::string, std::optional<TraceOptions>> known{{first_file, options}};
  options.built_into = [known = std::move(known), parse = std::move(parse)](const std::string& path) mutable {
    const auto [entry, is_new] = known.try_emplace(path);
    if (is_new) entry->second = read_selection(path, parse);
    return entry->second ? &*entry->second : nullptr;
  };
}

}  // namespace wavelens::record
