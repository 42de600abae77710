#include "cli/list_gpu.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "analysis/render/data_formats.hpp"
#include "analysis/render/width.hpp"
#include "base/clock.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/hints.hpp"
#include "cli/output.hpp"
#include "cli/reading.hpp"
#include "record/gpu/catalogue.hpp"
#include "record/gpu/counter_input.hpp"

namespace wavelens::cli {
namespace {

namespace render = analysis::render;
using Counters = std::vector<format::CounterMeaning>;

// Names are long and are for copying, so a description has lines of its own.
std::string as_text(const std::string& title, const Counters& counters) {
  const render::Style style = style_of(STDOUT_FILENO);
  std::string text = counters.empty() ? "" : style.bold(title) + "\n";
  for (const auto& [name, unit, description] : counters)
    text += printable(name) + "\n" + render::wrapped("    ", printable(description), style.width);
  return text;
}

std::string as_data(const Counters& common, Counters all, const std::string& chip, bool is_json) {
  all.insert(all.begin(), common.begin(), common.end());
  const analysis::Table table{
      all.size(),
      {{"name", [&](size_t i) -> analysis::Value { return all[i].name; }},
       {"source",
        [&](size_t i) -> analysis::Value { return i < common.size() ? format::kCounterPreset : chip; }},
       {"unit", [&](size_t i) { return analysis::text_or_null(all[i].unit); }},
       {"description", [&](size_t i) { return analysis::text_or_null(all[i].description); }}}};
  std::string text;
  const analysis::Sink sink = [&](std::string_view piece) { text += piece; };
  is_json ? render::write_json_array(render::rows_of(table), sink)
          : render::write_csv(render::rows_of(table), sink);
  return is_json ? text + "\n" : text;
}

record::GpuDetailOptions options_from(const Arguments& arguments) {
  record::GpuDetailOptions options{.kind = ring::GpuDetail::kKernelCounters};
  if (arguments.has("over-time"))
    options = {.kind = ring::GpuDetail::kDeviceCounters, .counter_interval_ns = kMillisecond};
  if (const auto list = arguments.value("plan"))
    options.counters = record::counter_request_from(*list, arguments.spelling("plan"));
  return options;
}

}  // namespace

int list_gpu_counters(const Arguments& arguments) {
  const std::string chip = arguments.value("gpu").value_or("here");
  const bool is_plan = arguments.has("plan");
  record::GpuCatalogue catalogue = record::gpu_catalogue(chip == "here" ? "" : chip, options_from(arguments));
  Counters common = is_plan ? Counters() : format::common_counters(arguments.has("over-time"));
  const std::string part = plain_name(arguments.operands.empty() ? "" : arguments.operands[0]);
  for (Counters* each : {&common, &catalogue.counters}) {
    std::erase_if(*each, [&](const format::CounterMeaning& counter) {
      return plain_name(counter.name + "\n" + counter.description).find(part) == std::string::npos;
    });
  }
  const std::string format = arguments.value("format").value_or("text");
  if (format == "text") {
    const std::string first = as_text(fmt::format("From --gpu-counters {}", format::kCounterPreset), common);
    const std::string second = as_text(is_plan ? fmt::format("{} counts these in {}", catalogue.chip,
                                                             counted(catalogue.passes, "pass", "passes"))
                                               : "Counters of " + catalogue.chip,
                                       catalogue.counters);
    print(first.empty() && second.empty() ? catalogue.chip + " has no such counter.\n"
                                          : first + (first.empty() || second.empty() ? "" : "\n") + second);
  } else {
    print(as_data(common, catalogue.counters, catalogue.chip, format == "json"));
  }
  for (const record::Obstacle& each : catalogue.refused) tell(each.cause, each.remedy);
  return catalogue.refused.empty() ? kExitSuccess : kExitFailure;
}

}  // namespace wavelens::cli
