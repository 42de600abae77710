// PAPI only says which native events a name stands for. They are then counted like any other, which needs
// nothing of PAPI inside the program.
#include "record/events/catalogue.hpp"

#ifdef WAVELENS_HAS_PAPI

#include <fmt/core.h>
#include <papi.h>

#include "record/events/loaded_library.hpp"
#include "record/events/postfix.hpp"

namespace wavelens::record::papi {
namespace {

// Its structures change from one release to the next.
std::string file_name() {
  return fmt::format("libpapi.so.{}.{}", PAPI_VERSION_MAJOR(PAPI_VERSION), PAPI_VERSION_MINOR(PAPI_VERSION));
}

struct Library {
  LoadedLibrary file{file_name().c_str()};
  decltype(&PAPI_library_init) initialize = file.find<decltype(PAPI_library_init)>("PAPI_library_init");
  decltype(&PAPI_event_name_to_code) code_of =
      file.find<decltype(PAPI_event_name_to_code)>("PAPI_event_name_to_code");
  decltype(&PAPI_get_event_info) event_info = file.find<decltype(PAPI_get_event_info)>("PAPI_get_event_info");
  decltype(&PAPI_enum_event) next_event = file.find<decltype(PAPI_enum_event)>("PAPI_enum_event");
  decltype(&PAPI_get_component_info) component_info =
      file.find<decltype(PAPI_get_component_info)>("PAPI_get_component_info");
  bool works = file.is_whole() && initialize(PAPI_VER_CURRENT) == PAPI_VER_CURRENT;
};

const Library& library() {
  static const Library loaded;
  return loaded;
}

std::vector<int64_t> factors_of(const PAPI_event_info_t& info) {
  const std::string_view rule = info.derived;
  if (rule == "DERIVED_POSTFIX" || rule == "DERIVED_INFIX")
    return factors_of_postfix(info.postfix, info.count);
  std::vector<int64_t> factors(info.count, rule == "DERIVED_ADD" ? 1 : rule == "DERIVED_SUB" ? -1 : 0);
  factors[0] = 1;
  const bool is_sum =
      rule == "NOT_DERIVED" || rule == "DERIVED_ADD" || rule == "DERIVED_SUB" || rule == "DERIVED_CMPD";
  return is_sum ? factors : std::vector<int64_t>();
}

// Returns the flaw, if there is one.
std::string add_terms(const PAPI_event_info_t& info, std::vector<EventTerm>& terms) {
  if (info.count == 0) return "PAPI does not define it for this processor";
  const std::vector<int64_t> factors = factors_of(info);
  if (factors.empty()) return "PAPI defines it as a ratio, and not as a sum of events";
  for (size_t i = 0; i < factors.size(); ++i) {
    if (factors[i] == 0) continue;
    const std::optional<Event> native = pfm::find(info.name[i]);
    if (!native || native->terms.empty()) return "libpfm4 does not know the events that PAPI makes it from";
    terms.push_back({native->terms[0].encoding, factors[i]});
  }
  return "";
}

std::string without_component(const std::string& name) {
  const size_t end = name.find(":::");
  return end == std::string::npos ? name : name.substr(end + 3);
}

std::optional<Event> event_of(int code) {
  PAPI_event_info_t info{};
  if (library().event_info(code, &info) != PAPI_OK) return std::nullopt;
  Event event{info.symbol, "PAPI", info.long_descr};
  if (IS_PRESET(code)) {
    event.flaw = add_terms(info, event.terms);
  } else if (std::optional<Event> native = pfm::find(without_component(event.name))) {
    return native;
  } else {
    const PAPI_component_info_t* component = library().component_info(info.component_index);
    event.flaw = fmt::format("it belongs to PAPI's {} component, and only perf events can be recorded",
                             component == nullptr ? "own" : component->name);
  }
  if (!event.flaw.empty()) event.terms.clear();
  return event;
}

}  // namespace

Obstacle obstacle() {
  if (library().works) return {};
  return {file_name() + " cannot be loaded, so PAPI's events have no names",
          "Install that release of PAPI, or add its directory to LD_LIBRARY_PATH."};
}

std::optional<Event> find(const std::string& name) {
  int code = 0;
  if (!library().works || library().code_of(name.c_str(), &code) != PAPI_OK) return std::nullopt;
  return event_of(code);
}

// Its native perf events are libpfm4's, and are listed there.
std::vector<Event> all() {
  std::vector<Event> events;
  int code = PAPI_PRESET_MASK;
  for (int step = PAPI_ENUM_FIRST; library().works && library().next_event(&code, step) == PAPI_OK;
       step = PAPI_ENUM_EVENTS) {
    if (std::optional<Event> event = event_of(code)) events.push_back(std::move(*event));
  }
  return events;
}

}  // namespace wavelens::record::papi

#else

namespace wavelens::record::papi {

Obstacle obstacle() {
  return {"this wavelens was built without PAPI, so its events have no names",
          "Install libpapi-dev, and build again."};
}

std::optional<Event> find(const std::string&) {
  return std::nullopt;
}

std::vector<Event> all() {
  return {};
}

}  // namespace wavelens::record::papi

#endif
