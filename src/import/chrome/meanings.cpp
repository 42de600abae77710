#include "import/chrome/meanings.hpp"

#include <algorithm>

#include "format/gpu_names.hpp"
#include "format/metrics.hpp"

namespace wavelens::importers::chrome {
namespace {

namespace category = format::category;

enum Trait : uint8_t { kCall, kInterval, kOnGpu, kOnGpuWithDevice };

struct Category {
  std::string_view written;
  std::string_view ours;
  Trait trait;
};

// PyTorch's, those that it had until 2022, and then our own. "kernel" and "copy" mean other things elsewhere.
constexpr Category kCategories[] = {
    {"cuda_runtime", category::kGpuApi, kCall},
    {"cuda_driver", category::kGpuApi, kCall},
    {"xpu_runtime", category::kGpuApi, kCall},
    {"user_annotation", category::kRegion, kCall},
    {"gpu_memcpy", category::kCopy, kOnGpu},
    {"gpu_memset", category::kMemset, kOnGpu},
    {"gpu_user_annotation", "gpu_annotation", kOnGpu},
    {"cuda_sync", "gpu_sync", kOnGpu},
    {"overhead", "overhead", kInterval},
    {"Runtime", category::kGpuApi, kCall},
    {"Kernel", category::kKernel, kOnGpuWithDevice},
    {"Memcpy", category::kCopy, kOnGpuWithDevice},
    {"Memset", category::kMemset, kOnGpuWithDevice},
    {category::kKernel, category::kKernel, kOnGpuWithDevice},
    {category::kCopy, category::kCopy, kOnGpuWithDevice},
    {category::kMemset, category::kMemset, kOnGpuWithDevice},
    {category::kGpuAlloc, category::kGpuAlloc, kOnGpu},
    {category::kGpuFree, category::kGpuFree, kOnGpu},
    {category::kCodeObject, category::kCodeObject, kOnGpu},
    {"gpu_annotation", "gpu_annotation", kOnGpu},
    {"gpu_sync", "gpu_sync", kOnGpu},
    {"gpu_operation", "gpu_operation", kOnGpu},
    {category::kGpuApi, category::kGpuApi, kCall},
    {category::kCollective, category::kCollective, kCall},
    {category::kRegion, category::kRegion, kCall},
    {category::kIo, category::kIo, kCall},
    {category::kLock, category::kLock, kCall},
    {category::kRange, category::kRange, kInterval},
    {category::kMark, category::kMark, kInterval},
    {category::kPause, category::kPause, kInterval},
    {category::kHandoff, category::kHandoff, kInterval},
};

}  // namespace

const Meaning& Meanings::of(const Event& event) {
  const auto [id, is_new] =
      ids_[static_cast<size_t>(event.device.has_value())].intern(event.name, event.category, known_.size());
  if (is_new) known_.push_back(work_out(event));
  return known_[id];
}

Meaning Meanings::work_out(const Event& event) {
  const std::string_view written = trace_.text(event.category);
  const std::string_view name = trace_.text(event.name);
  if (written == "Trace" && name.starts_with("PyTorch Profiler")) return {Side::kLeftOut};
  // Steps are numbered, but their costs should add up.
  const StringId function = name.starts_with("ProfilerStep#") ? trace_.string("ProfilerStep") : event.name;
  const auto* known = std::find_if(std::begin(kCategories), std::end(kCategories), [&](const Category& row) {
    return row.written == written && (row.trait != kOnGpuWithDevice || event.device);
  });
  if (known == std::end(kCategories)) {
    const Frame frame =
        written == "python_function"
            ? python_frame(event.name)
            : Frame{.function = function, .module = written == category::kFunction ? 0 : event.category};
    return {Side::kHost, trace_.string(category::kFunction), event.name, trace_.frame(frame)};
  }
  if (known->trait == kOnGpu || known->trait == kOnGpuWithDevice) return of_gpu_work(known->ours, event.name);
  Meaning meaning{Side::kHost, trace_.string(known->ours), event.name};
  if (known->trait == kCall) meaning.frame = trace_.frame_named(function);
  if (known->ours == category::kGpuApi && is_synchronizing_call(name))
    meaning.mark = {names_.synchronizes, 1};
  return meaning;
}

Meaning Meanings::of_gpu_work(std::string_view category, StringId name) {
  const std::string_view text = trace_.text(name);
  Meaning meaning{Side::kGpu, trace_.string(category), name};
  if (category == category::kKernel) {
    meaning.name = trace_.string(kernel_name(text));
    if (format::is_communication_kernel(text)) meaning.mark = {names_.communication, 1};
  } else if (category == category::kCopy) {
    meaning.name = trace_.string(copy_direction(text));
    if (text.find("Pinned") != std::string_view::npos) meaning.mark = {names_.pageable, 0};
    if (text.find("Pageable") != std::string_view::npos) meaning.mark = {names_.pageable, 1};
  } else if (category == category::kMemset) {
    meaning.name = meaning.category;
  }
  return meaning;
}

// "model.py(12): forward". The line is where the function begins.
Frame Meanings::python_frame(StringId name) {
  const std::string_view text = trace_.text(name);
  const size_t closing = text.find("): ");
  const size_t opening = text.rfind('(', closing);
  if (closing == std::string_view::npos || opening == std::string_view::npos)
    return {format::FrameKind::kPython, name};
  const int64_t line = scaled_integer(text.substr(opening + 1, closing - opening - 1)).value_or(0);
  const StringId file = trace_.string(text.substr(0, opening));
  return {format::FrameKind::kPython, trace_.string(text.substr(closing + 3)), file, file,
          static_cast<uint32_t>(std::clamp<int64_t>(line, 0, INT32_MAX))};
}

}  // namespace wavelens::importers::chrome
