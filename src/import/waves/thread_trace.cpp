// AMD's thread traces, and the PC samples that come in the same kind of folder.

#include <map>

#include "import/amd/words.hpp"
#include "import/readers.hpp"
#include "import/waves/raw_trace.hpp"
#include "import/waves/ui_folder.hpp"

namespace wavelens::importers {
namespace {

using Files = std::vector<const Input*>;

class Dispatches {
 public:
  // A trace has no time of day, so it begins where other files of the run do.
  explicit Dispatches(Trace& trace) : trace_(trace), start_(trace.earliest_time().value_or(0)) {}

  void add(std::string_view name, const std::function<void(waves::Dispatch&)>& read) {
    waves::Dispatch dispatch(trace_, name, wave_count_);
    read(dispatch);
    trace_.set_time_shift(dispatch.process(), start_ - dispatch.first_cycle().value_or(0));
    if (wave_count_ != 0)
      trace_.set_note("cycles", "a thread trace counts shader cycles, and each is shown as 1 ns");
  }

 private:
  Trace& trace_;
  int64_t start_;
  int64_t wave_count_ = 0;
};

bool is_decoded_in(std::string_view folder, const waves::RawDispatch& raw) {
  return (std::string(base_name(folder)) + '_').starts_with("ui_output_" + raw.name + '_');
}

void read_raw(const std::vector<waves::RawDispatch>& all, Trace& trace, Dispatches& dispatches) {
  std::optional<waves::Decoder> decoder;
  try {
    if (!all.empty()) decoder.emplace();
  } catch (const Error& error) {
    return trace.add_loss(error.what(), error.remedy(), all.size());
  }
  for (const waves::RawDispatch& raw : all)
    dispatches.add(raw.name,
                   [&](waves::Dispatch& dispatch) { read_raw_dispatch(raw, *decoder, trace, dispatch); });
}

bool recognises(const Input& input) {
  return waves::is_ui_file(input) || waves::is_raw_trace(input) || waves::is_code_object(input);
}

void read(std::span<const Input> inputs, Trace& trace) {
  std::map<std::string, Files> folders;
  Files traces;
  Files code_objects;
  for (const Input& input : inputs) {
    const Input with_head(input.path, input.is_named);
    Files& files = waves::is_raw_trace(with_head) ? traces
                   : waves::is_code_object(with_head)
                       ? code_objects
                       : folders[std::string(directory_name(amd::full_path(input.path)))];
    files.push_back(&input);
  }
  Dispatches dispatches(trace);
  std::vector<waves::RawDispatch> raw = waves::raw_dispatches(traces, code_objects);
  for (const auto& folder : folders) {
    dispatches.add(base_name(folder.first),
                   [&](waves::Dispatch& dispatch) { read_ui_folder(folder.second, trace, dispatch); });
    if (std::erase_if(raw, std::bind_front(is_decoded_in, folder.first)) != 0)
      trace.set_note("raw",
                     "the .att files of a dispatch that has a ui_output folder were not decoded again");
  }
  read_raw(raw, trace, dispatches);
}

}  // namespace

const Reader kThreadTrace{"thread_trace", "AMD thread trace or ui_output", recognises, read, true};

}  // namespace wavelens::importers
