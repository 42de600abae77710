#include "import/chrome/stack_table.hpp"

namespace wavelens::importers::chrome {

void StackTable::read(JsonReader& json) {
  was_read_ = true;
  json.members([&](std::string_view id) {
    Row& row = rows_[Identifier::of(id, trace_)];
    Frame frame;
    json.members([&](std::string_view key) {
      if (key == "name") {
        frame.function = trace_.string(json.text());
      } else if (key == "category") {
        frame.module = trace_.string(json.text());
      } else if (key == "parent") {
        row.parent = Identifier::of(json.text(), trace_);
      }
    });
    row.frame = trace_.frame(frame);
  });
}

StackId StackTable::find(std::optional<Identifier> id) {
  std::vector<std::pair<Row*, FrameId>> unresolved;
  StackId stack = 0;
  while (id) {
    const auto found = rows_.find(*id);
    if (found == rows_.end()) break;
    Row& row = found->second;
    stack = row.stack;
    if (row.frame == 0) break;
    unresolved.emplace_back(&row, std::exchange(row.frame, 0));
    id = row.parent;
  }
  for (; !unresolved.empty(); unresolved.pop_back())
    stack = unresolved.back().first->stack = trace_.stack(stack, unresolved.back().second);
  return stack;
}

}  // namespace wavelens::importers::chrome
