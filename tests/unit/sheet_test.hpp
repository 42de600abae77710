// What the tests of views share.
#pragma once

#include <gtest/gtest.h>

#include "analysis/render/data_formats.hpp"
#include "analysis/render/report_text.hpp"
#include "analysis/report_tables.hpp"

#define EXPECT_MENTIONS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

namespace wavelens::analysis {

class SheetTest : public testing::Test {
 protected:
  virtual model::Run make_run() = 0;

  const model::Run& run() {
    if (!run_) run_ = make_run();
    return *run_;
  }

  // One of the JSON's tables, as CSV without its header.
  std::string rows(const ReportRequest& request, const std::string& wanted = "rows") {
    const Report report = make_report(run(), request);
    std::string text;
    for (const auto& [name, table] : tables_of(report).tables) {
      if (name == wanted)
        render::write_csv(render::rows_of(table), [&](std::string_view piece) { text += piece; });
    }
    return text.substr(text.find('\n') + 1);
  }

  std::string field(const ReportRequest& request, const std::string& wanted) {
    const Report report = make_report(run(), request);
    for (const auto& [name, value] : tables_of(report).fields) {
      if (name == wanted) return render::to_json(value);
    }
    return "missing";
  }

  std::string text(const ReportRequest& request) {
    return render::report_text(make_report(run(), request), "run.wl", {});
  }

  std::optional<model::Run> run_;
};

}  // namespace wavelens::analysis
