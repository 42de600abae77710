// Numbers and facts as people read them.
#pragma once

#include <string>
#include <string_view>

#include "analysis/profile.hpp"

namespace wavelens::analysis::render {

// "1,234,567"
std::string grouped(int64_t number);
// "1,234 samples"
std::string grouped(int64_t count, std::string_view noun, std::string_view plural = {});

// In the metric's unit: "1.25 s", "12.5 MB" or "1,234". Here and in a share, zero is a dash.
std::string amount_text(int64_t value, std::string_view unit);

// "12.5%", and "<0.1%" for what would round to nothing.
std::string share_text(int64_t part, int64_t whole);

// "CPU time", or the metric's own name.
std::string metric_text(const Metric& metric);

// The reason, with how often it happened and the CPU time concerned.
std::string loss_text(const format::Loss& loss);

// A recording's path as a word of a command that is suggested.
std::string as_operand(const std::string& path);

// "thread 12, from 1.50 s", or nothing if the filter keeps everything.
std::string filter_text(const Filter& filter);

}  // namespace wavelens::analysis::render
