#pragma once

#include <map>

#include "import/chrome/event.hpp"

namespace wavelens::importers::chrome {

// A trace's "stackFrames": call paths by id, whose parents may come in any order.
class StackTable {
 public:
  explicit StackTable(Trace& trace) : trace_(trace) {}

  void read(JsonReader& json);
  bool was_read() const { return was_read_; }
  // 0 if there is none.
  StackId find(std::optional<Identifier> id);

 private:
  struct Row {
    FrameId frame = 0;  // 0 once a search has passed it, so that a cycle ends
    std::optional<Identifier> parent;
    StackId stack = 0;
  };

  Trace& trace_;
  std::map<Identifier, Row> rows_;
  bool was_read_ = false;
};

}  // namespace wavelens::importers::chrome
