#include "record/instrument/selection_check.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "binary/patch/skip_reason.hpp"
#include "record/seal/isolated.hpp"
#include "record/trace/module_plan.hpp"

namespace wavelens::record {

Chosen check_selection(const std::string& path, const TraceOptions& options) {
  constexpr int64_t kPatience = 600 * kSecond;
  FunctionChoice choice(options);
  std::optional<std::vector<PlannedFunction>> functions;
  const auto plan = [&](const Heartbeat&) {
    return save_outcome(plan_module(open_regular_file(path).get(), path, choice), choice);
  };
  const auto take = [&](const std::optional<std::string>& outcome) {
    if (outcome) functions = load_outcome(*outcome, choice);
  };
  run_isolated({{std::string(base_name(path)), plan, take}}, {1, "reading functions", kPatience});
  if (!functions) {
    throw Error(shell_quoted(path) + " is malformed: its functions cannot be read",
                "Copy it or link it again.");
  }
  if (const std::vector<format::Loss> complaints = choice.complaints(); !complaints.empty())
    throw Error(complaints[0].reason, complaints[0].remedy);

  std::erase_if(*functions, [](const PlannedFunction& function) {
    return !function.is_listed || !(function.skip_reason.empty() || binary::is_missed(function.skip_reason));
  });
  const auto is_skipped = [](const PlannedFunction& function) { return !function.skip_reason.empty(); };
  const Chosen chosen{functions->size(), static_cast<size_t>(std::ranges::count_if(*functions, is_skipped))};
  if (chosen.skipped != chosen.all) return chosen;
  throw Error(
      "none of the chosen functions can be traced",
      "Choose others. 'wavelens record --trace REGEX --trace-dry-run -- BINARY' says why each is skipped.");
}

}  // namespace wavelens::record
