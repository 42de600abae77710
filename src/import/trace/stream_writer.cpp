#include "import/trace/stream_writer.hpp"

#include <bit>

#include "base/error.hpp"
#include "format/chunk_file.hpp"

namespace wavelens::importers {
namespace {

constexpr size_t kMostRows = 1 << 16;
constexpr size_t kMostTextBytes = 16 << 20;

template <class Row>
uint32_t append(std::vector<Row>& rows, Row row) {
  rows.push_back(std::move(row));
  return static_cast<uint32_t>(rows.size() - 1);
}

void write_batch(const std::string& path, const format::Batch& batch) {
  if (const int error = format::append_chunk(path, format::encode(batch))) {
    throw Error(
        system_error("cannot store the imported files in " + std::string(directory_name(path)), error).what(),
        "Free some space, or set XDG_CACHE_HOME to a directory on another disk.");
  }
}

}  // namespace

uint32_t StreamWriter::Places::find(uint32_t id, const auto& add_row) {
  if (has(id)) return places_[id];
  if (id >= places_.size()) places_.resize(2 * size_t{id} + 1, kNone);
  used_.push_back(id);
  return places_[id] = add_row();
}

void StreamWriter::Places::clear() {
  for (const uint32_t id : used_) places_[id] = kNone;
  used_.clear();
}

void StreamWriter::begin(std::string path, ProcessId process) {
  path_ = std::move(path);
  process_ = &tables_.processes[process];
  for (const TrackId device : process_->devices) track(device);
}

void StreamWriter::end() {
  for (format::Instruction row : process_->instructions) {
    if (is_full()) flush();
    for (StringId* text : {&row.module, &row.function, &row.text, &row.file, &row.metric})
      *text = string(*text);
    row.stack = stack(row.stack);
    batch_.instructions.push_back(row);
  }
  batch_.is_last = true;
  flush();
}

void StreamWriter::finish(std::string path, format::Batch about_run) {
  path_ = std::move(path);
  submit(std::move(about_run));
  writing_.get();
}

uint64_t StreamWriter::ticks(int64_t time) const {
  return time == kWholeRun ? format::kNoTicks : static_cast<uint64_t>(time + process_->time_shift);
}

format::StringId StreamWriter::string(StringId id) {
  if (id == 0) return 0;
  return strings_.find(id, [&] {
    text_bytes_ += tables_.strings[id].size();
    return append(batch_.strings, std::string(tables_.strings[id]));
  });
}

uint32_t StreamWriter::track(TrackId id) {
  return tracks_.find(id, [&] {
    format::Track row = tables_.tracks[id].track;
    row.key = row.kind == format::TrackKind::kProcess ? format::kProcessTrackKey : uint64_t{id} + 1;
    text_bytes_ += row.name.size();
    return append(batch_.tracks, std::move(row));
  });
}

uint32_t StreamWriter::location(FrameId id) {
  return locations_.find(id, [&] {
    const Frame& frame = tables_.frames[id];
    return append(batch_.locations, {format::LocationKind::kNamed, string(frame.module), frame.line,
                                     string(frame.function), string(frame.file), frame.kind});
  });
}

format::StackId StreamWriter::stack(StackId id) {
  for (; id != 0 && !nodes_.has(id); id = tables_.nodes[id].parent) missing_nodes_.push_back(id);
  format::StackId place = id == 0 ? 0 : nodes_.find(id, [] { return 0U; });
  for (; !missing_nodes_.empty(); missing_nodes_.pop_back()) {
    const StackId node = missing_nodes_.back();
    place = nodes_.find(node, [&] {
      return append(batch_.nodes, {place, location(tables_.nodes[node].location)});
    });
  }
  return place;
}

void StreamWriter::add_span(const Event& span, int64_t duration, ValuePlace more_values) {
  const uint32_t row =
      append(batch_.spans, {track(span.track), ticks(span.time), duration, string(span.category),
                            string(span.name), span.amount, stack(span.stack), span.link_out, span.link_in});
  for (const ValuePlace place : {span.values, more_values}) {
    for (const Value& value : values_.subspan(place.first, place.count))
      batch_.span_values.push_back({row, string(value.name), value.whole, value.fraction});
  }
}

void StreamWriter::add_sample(TrackId track, MetricId metric, int64_t time, int64_t value, StackId stack) {
  const uint32_t place =
      metrics_.find(metric, [&] { return append(batch_.metrics, tables_.metrics[metric]); });
  batch_.samples.push_back({this->track(track), place, ticks(time), value, this->stack(stack)});
}

void StreamWriter::add_counter(const Event& counter) {
  batch_.counters.push_back({track(counter.track), string(counter.name), ticks(counter.time),
                             std::bit_cast<double>(counter.amount)});
}

bool StreamWriter::is_full() const {
  const size_t rows = batch_.spans.size() + batch_.samples.size() + batch_.counters.size() +
                      batch_.instructions.size() + batch_.span_values.size() / 4;
  return rows >= kMostRows || text_bytes_ >= kMostTextBytes;
}

void StreamWriter::flush() {
  batch_.process = {process_->process};
  submit(std::exchange(batch_, {}));
  text_bytes_ = 0;
  for (Places* places : {&strings_, &tracks_, &metrics_, &locations_, &nodes_}) places->clear();
}

void StreamWriter::submit(format::Batch batch) {
  if (writing_.valid()) writing_.get();
  // Deferred, where no thread can be had.
  writing_ = std::async(std::launch::async | std::launch::deferred, write_batch, path_, std::move(batch));
}

}  // namespace wavelens::importers
