#include "record/events/catalogue.hpp"

#ifdef WAVELENS_HAS_LIBPFM

#include <fmt/core.h>
#include <perfmon/pfmlib_perf_event.h>

#include "record/events/loaded_library.hpp"

namespace wavelens::record::pfm {
namespace {

struct Library {
  LoadedLibrary file{"libpfm.so.4"};
  decltype(&pfm_initialize) initialize = file.find<decltype(pfm_initialize)>("pfm_initialize");
  decltype(&pfm_strerror) error_text = file.find<decltype(pfm_strerror)>("pfm_strerror");
  decltype(&pfm_get_pmu_info) pmu_info = file.find<decltype(pfm_get_pmu_info)>("pfm_get_pmu_info");
  decltype(&pfm_get_event_next) next_event = file.find<decltype(pfm_get_event_next)>("pfm_get_event_next");
  decltype(&pfm_get_event_info) event_info = file.find<decltype(pfm_get_event_info)>("pfm_get_event_info");
  decltype(&pfm_get_event_attr_info) attribute_info =
      file.find<decltype(pfm_get_event_attr_info)>("pfm_get_event_attr_info");
  decltype(&pfm_get_os_event_encoding) encode =
      file.find<decltype(pfm_get_os_event_encoding)>("pfm_get_os_event_encoding");
  bool works = file.is_whole() && initialize() == PFM_SUCCESS;
};

const Library& library() {
  static const Library loaded;
  return loaded;
}

pfm_event_info_t info_of(int index) {
  pfm_event_info_t info{};
  info.size = sizeof info;
  library().event_info(index, PFM_OS_PERF_EVENT, &info);
  return info;
}

std::string text_of(const char* text) {
  return text == nullptr ? "" : text;
}

// An event with unit masks is listed once for each.
void add_event(const char* pmu, int index, std::vector<Event>& events) {
  const pfm_event_info_t info = info_of(index);
  if (info.name == nullptr || info.equiv != nullptr) return;
  const auto add = [&](const std::string& name, const std::string& description) {
    std::optional<Event> event = find(name);
    if (!event) return;
    event->description = description;
    events.push_back(std::move(*event));
  };
  const size_t count_before = events.size();
  for (int i = 0; i < info.nattrs; ++i) {
    pfm_event_attr_info_t mask{};
    mask.size = sizeof mask;
    if (library().attribute_info(index, i, PFM_OS_PERF_EVENT, &mask) != PFM_SUCCESS) continue;
    if (mask.type != PFM_ATTR_UMASK || mask.equiv != nullptr) continue;
    add(fmt::format("{}::{}:{}", pmu, info.name, mask.name), text_of(info.desc) + ": " + text_of(mask.desc));
  }
  if (events.size() == count_before) add(fmt::format("{}::{}", pmu, info.name), text_of(info.desc));
}

}  // namespace

Obstacle obstacle() {
  if (library().works) return {};
  return {"libpfm4 cannot be loaded, so only the kernel's generic events have names",
          "Install it: libpfm4 on Debian and Ubuntu, libpfm on RHEL."};
}

std::optional<Event> find(const std::string& name) {
  if (!library().works) return std::nullopt;
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  pfm_perf_encode_arg_t result{};
  result.attr = &attributes;
  result.size = sizeof result;
  const int error = library().encode(name.c_str(), PFM_PLM3, PFM_OS_PERF_EVENT, &result);
  if (error == PFM_ERR_NOTFOUND || error == PFM_ERR_INVAL) return std::nullopt;
  Event event{name, "libpfm4"};
  if (error != PFM_SUCCESS) {
    event.flaw = error == PFM_ERR_NOTSUPP
                     ? "the kernel has no driver for it"
                     : "libpfm4 cannot encode it: " + text_of(library().error_text(error));
    event.is_misspelt = error != PFM_ERR_NOTSUPP;
    return event;
  }
  event.description = text_of(info_of(result.idx).desc);
  event.terms = {{{attributes.type, attributes.config, attributes.config1, attributes.config2,
                   attributes.exclude_user == 0, attributes.exclude_kernel == 0}}};
  return event;
}

std::vector<Event> all() {
  // The installed library may know more kinds of processor than the header does.
  constexpr int kMostPmus = 4096;
  std::vector<Event> events;
  for (int id = PFM_PMU_NONE; library().works && id < kMostPmus; ++id) {
    pfm_pmu_info_t pmu{};
    pmu.size = sizeof pmu;
    if (library().pmu_info(static_cast<pfm_pmu_t>(id), &pmu) != PFM_SUCCESS || pmu.is_present == 0) continue;
    if (pmu.pmu == PFM_PMU_PERF_EVENT_RAW) continue;  // its one entry only shows the syntax
    for (int index = pmu.first_event; index != -1; index = library().next_event(index))
      add_event(pmu.name, index, events);
  }
  return events;
}

}  // namespace wavelens::record::pfm

#else

namespace wavelens::record::pfm {

Obstacle obstacle() {
  return {"this wavelens was built without libpfm4, so only the kernel's generic events have names",
          "Install libpfm4-dev, and build again."};
}

std::optional<Event> find(const std::string&) {
  return std::nullopt;
}

std::vector<Event> all() {
  return {};
}

}  // namespace wavelens::record::pfm

#endif
