#include "record/trace/module_plan.hpp"

#include <fcntl.h>

#include <map>

#include "base/error.hpp"
#include "binary/patch/patcher.hpp"
#include "format/columns.hpp"

namespace wavelens::record {
namespace {

using namespace format::columns;

// Every setjmp goes on to __sigsetjmp. The last two are Rust's.
constexpr std::string_view kLandings[] = {"__sigsetjmp",
                                          "getcontext",
                                          "vfork",
                                          "__cxa_begin_catch",
                                          "std::panicking::try::cleanup",
                                          "std::panicking::catch_unwind::cleanup"};

Role role_of(const binary::ListedFunction& function) {
  if (std::ranges::find(kLandings, function.name) != std::end(kLandings)) return Role::kLanding;
  if (function.name == "swapcontext") return Role::kSwitch;
  return function.is_outlined ? Role::kOutlined : Role::kPlain;
}

// A call of an outlined part counts for the function that it came from. Of several of that name, that is the
// nearest.
void join_parts(std::vector<PlannedFunction>& functions) {
  std::multimap<std::string_view, PlannedFunction*> wholes;
  for (PlannedFunction& function : functions) {
    if (function.role == Role::kPlain && function.skip_reason.empty())
      wholes.emplace(function.name, &function);
  }
  for (PlannedFunction& part : functions) {
    const auto [first, end] = wholes.equal_range(part.name);
    if (part.role != Role::kOutlined || first == end) continue;
    PlannedFunction& whole =
        *std::ranges::min_element(first, end, {}, [&](const auto& entry) {
           return std::abs(static_cast<int64_t>(entry.second->range.start - part.range.start));
         })->second;
    whole.role = Role::kSplit;
    part.range = whole.range;
    part.is_listed = false;
  }
}

// A traced function may jump to it by way of any other, so it gets a patch that restores the return address.
void shield(binary::Treatment treatment, ModulePlan& plan) {
  if (!treatment.skip_reason.empty() || treatment.hooked) return;
  treatment.patch.is_only_landmark = treatment.patch.restores_caller = true;
  plan.patches.push_back(treatment.patch);
}

bool is_home_of_landmarks(std::string_view path) {
  return std::ranges::any_of(std::array{"libc.so", "libc-2", "libdl", "libstdc++", "libc++abi"},
                             [&](std::string_view prefix) { return base_name(path).starts_with(prefix); });
}

template <class Row>
void append_rows(std::string& bytes, std::span<const Row> rows) {
  bytes.append(reinterpret_cast<const char*>(rows.data()), rows.size_bytes());
}

}  // namespace

std::string ModulePlan::for_tracer() const {
  const ring::PlanHeader header{0, static_cast<uint32_t>(patches.size()),
                                static_cast<uint32_t>(hooked.size()), is_built_in};
  std::string bytes;
  append_rows(bytes, std::span(&header, 1));
  append_rows(bytes, std::span(patches));
  append_rows(bytes, std::span(hooked));
  return bytes;
}

ModulePlan plan_module(int fd, const std::string& path, FunctionChoice& choice) {
  const TraceOptions* selection = choice.selection_for(path);
  const bool is_admitted = selection != nullptr;
  if (!is_admitted && !is_home_of_landmarks(path)) return {};
  const std::unique_ptr<binary::ElfFile> file = binary::ElfFile::open(Fd(fcntl(fd, F_DUPFD_CLOEXEC, 0)));
  if (!file) throw Error(path + " is not an ELF file", "Name a compiled program or library.");
  const std::vector<binary::ListedFunction> listed =
      list_functions(*file, path, is_admitted && !selection->files.is_empty());
  std::optional<binary::Patcher> patcher;
  ModulePlan plan{.is_built_in = choice.is_built_in(selection)};
  for (size_t i = 0; i < listed.size(); ++i) {
    const binary::ListedFunction& function = listed[i];
    if (function.is_cold_part) continue;
    const Role role = role_of(function);
    const bool is_landmark = role >= Role::kLanding;
    const bool is_chosen =
        is_admitted && choice.admits(*selection, function.name, function.file, function.range.size);
    const bool needs_shield = binary::asks_who_called(function.name) && is_home_of_landmarks(path);
    if (!is_chosen && !is_landmark && !needs_shield) continue;
    if (!patcher) patcher.emplace(*file, path, listed);
    if (needs_shield) shield(patcher->treat(i, true), plan);
    if (!is_chosen && !is_landmark) continue;
    binary::Treatment treatment =
        needs_shield ? binary::Treatment{binary::skip::kUsesReturnAddress} : patcher->treat(i, is_landmark);
    const auto index = static_cast<uint32_t>(plan.functions.size());
    plan.functions.push_back({function.name, function.range, std::string(treatment.skip_reason), role,
                              is_chosen, is_chosen, treatment.hooked.has_value()});
    if (treatment.hooked) {
      plan.hooked.emplace_back(*treatment.hooked).function = index;
    } else if (treatment.skip_reason.empty()) {
      treatment.patch.trampoline.function = index;
      treatment.patch.is_only_landmark = !is_chosen;
      plan.patches.push_back(treatment.patch);
    }
  }
  join_parts(plan.functions);
  return plan;
}

std::string save_outcome(const ModulePlan& plan, const FunctionChoice& choice) {
  std::string bytes;
  put_bytes(bytes, choice.save());
  for (const PlannedFunction& function : plan.functions) {
    put_bytes(bytes, function.name);
    put_varint(bytes, function.range.start);
    put_varint(bytes, function.range.size);
    put_bytes(bytes, function.skip_reason);
    put_varint(bytes, static_cast<uint64_t>(function.role));
    put_varint(bytes, function.is_chosen ? 1 : 0);
    put_varint(bytes, function.is_listed ? 1 : 0);
    put_varint(bytes, function.calls_hooks ? 1 : 0);
  }
  return bytes;
}

std::vector<PlannedFunction> load_outcome(std::string_view saved, FunctionChoice& choice) {
  choice.absorb(take_bytes(saved));
  std::vector<PlannedFunction> functions;
  while (!saved.empty()) {
    functions.push_back({std::string(take_bytes(saved)),
                         {take_varint(saved), take_varint(saved)},
                         std::string(take_bytes(saved)),
                         static_cast<Role>(take_varint(saved)),
                         take_varint(saved) != 0,
                         take_varint(saved) != 0,
                         take_varint(saved) != 0});
  }
  return functions;
}

}  // namespace wavelens::record
