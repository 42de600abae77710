#include "record/reruns.hpp"

#include <fmt/core.h>

#include "base/log.hpp"
#include "record/gpu/counter_passes.hpp"
#include "record/inheritance.hpp"

namespace wavelens::record {
namespace {

std::string as_output_name(std::string_view path) {
  std::string name;
  for (const char letter : path) name.append(letter == '%' ? 2 : 1, letter);
  return name;
}

}  // namespace

Recorded record_each_pass(RecordOptions options) {
  const Inheritance inheritance;
  CounterPasses passes;
  options.gpu_detail.passes = &passes;
  while (true) {
    Recorded recorded = record(options);
    const uint32_t done = passes.current() + 1;
    if (done >= passes.needed()) return recorded;
    if (recorded.was_told_to_stop) {
      tell(fmt::format("stopped by a signal, so only {} of {} passes were counted", done, passes.needed()));
      return recorded;
    }
    if (recorded.wait_status != 0) {
      tell(fmt::format("the command failed, so only {} of {} passes were counted", done, passes.needed()),
           "Have it exit with 0 to be run again.");
      return recorded;
    }
    tell(fmt::format("running the command again, for pass {} of {}", done + 1, passes.needed()));
    inheritance.restore();
    passes.begin_next();
    options.output = as_output_name(recorded.path);
    options.may_replace = true;
  }
}

}  // namespace wavelens::record
