#include "server/questions/code.hpp"

#include "base/error.hpp"
#include "format/stalls.hpp"

namespace wavelens::server {
namespace {

using analysis::CodeFunction;
using analysis::Listing;

std::vector<CodeFunction> functions_of(const model::Run& run, const Question& question) {
  const std::string_view metric = question.text("metric");
  return analysis::code_functions(run, metric.empty() ? format::kCpuTime : metric);
}

void write_if_any(Json& json, std::string_view name, int64_t number) {
  if (number >= 0) json.field(name, number);
}

void write_costs(const Listing& listing, const Listing::Costs& costs, Json& json) {
  json.field("costs", [&] {
    json.object([&] {
      for (size_t id = 0; id < costs.own.size(); ++id) {
        if (costs.own[id] != 0) json.field(listing.metrics[id].name, costs.own[id]);
      }
    });
  });
  if (costs.in_calls != 0) json.field("in_calls", costs.in_calls);
  if (const int32_t stall = listing.main_stall(costs); stall != Listing::kNone)
    json.field("main_stall", listing.metrics[stall].name);
}

}  // namespace

void write_code_functions(const Snapshot& snapshot, const Question& question, Json& json) {
  constexpr size_t kMostFunctions = 2'000;
  std::vector<CodeFunction> functions = functions_of(snapshot.run, question);
  functions.resize(std::min(functions.size(), kMostFunctions));
  json.objects("functions", functions, [&](const CodeFunction& function) {
    json.field("name", function.name);
    json.field("module", function.module);
    json.field("is_gpu", function.is_gpu);
    json.field("value", function.value);
    json.field("whole", function.whole);
  });
}

void write_code(const Snapshot& snapshot, const Question& question, Json& json) {
  for (const CodeFunction& function : functions_of(snapshot.run, question)) {
    if (function.name == question.text("function") && function.module == question.text("module"))
      return write_listing(make_listing(snapshot.run, function), json);
  }
  throw Error("the recording has no code of that function", "Choose one from the list.");
}

void write_listing(const Listing& listing, Json& json) {
  json.field("function", listing.function.name);
  json.field("module", listing.function.module);
  json.objects("metrics", listing.metrics, [&](const Listing::Metric& metric) {
    json.field("name", metric.name);
    json.field("unit", metric.unit);
    if (const format::StallReason* reason = format::stall_reason_of(metric.name))
      json.field("explanation", reason->explanation);
  });
  write_costs(listing, listing.total, json);
  json.objects("loops", listing.loops, [&](const Listing::Loop& loop) {
    json.field("name", loop.name);
    json.field("address", loop.header);
    write_if_any(json, "parent", loop.parent);
    if (loop.line != 0) json.field("file", loop.file);
    if (loop.line != 0) json.field("line", loop.line);
    json.field("instructions", loop.instructions);
    write_costs(listing, loop.costs, json);
  });
  json.objects("lines", listing.lines, [&](const Listing::Line& line) {
    json.field("function", line.function);
    json.field("file", line.file);
    json.field("line", line.number);
    if (!line.text.empty()) json.field("text", line.text);
    json.field("hottest", line.hottest);
    write_costs(listing, line.costs, json);
  });
  json.objects("instructions", listing.instructions, [&](const Listing::Instruction& instruction) {
    write_if_any(json, "address", instruction.address);
    if (!instruction.text.empty()) json.field("text", instruction.text);
    write_if_any(json, "target", instruction.target);
    write_if_any(json, "lane", instruction.lane);
    write_if_any(json, "loop", instruction.loop);
    json.list("lines", instruction.lines);
    write_costs(listing, instruction.costs, json);
  });
  json.list("notes", listing.notes);
}

void embed_code(const Snapshot& snapshot, Embedding& embedding, size_t budget_bytes) {
  constexpr size_t kMostFunctions = 30;
  const size_t until_bytes = embedding.bytes() + budget_bytes;
  embedding.add({"code_functions"});
  for (size_t count = 0; const CodeFunction& function : functions_of(snapshot.run, {})) {
    if (count++ == kMostFunctions || embedding.bytes() >= until_bytes)
      return embedding.note("Only the hottest functions have assembly.");
    Json json;
    json.object([&] { write_listing(make_listing(snapshot.run, function), json); });
    embedding.add(Question{"code"}
                      .with("function", std::string(function.name))
                      .with("module", std::string(function.module)),
                  json.take());
  }
}

}  // namespace wavelens::server
