#include "record/trace/module_plan.hpp"

#include <fcntl.h>

#include "base/error.hpp"
#include "binary/patch/patcher.hpp"
#include "format/columns.hpp"

namespace wavelens::record {
namespace {

using namespace format::columns;

// Every setjmp goes on to __sigsetjmp.
Role role_of(const binary::ListedFunction& function) {
  if (function.name == "__sigsetjmp" || function.name == "__cxa_begin_catch") return Role::kLanding;
  if (function.name == "swapcontext") return Role::kSwitch;
  return function.is_outlined ? Role::kOutlined : Role::kPlain;
}

bool is_home_of_landmarks(std::string_view path) {
  return std::ranges::any_of(std::array{"libc.so", "libc-2", "libstdc++", "libc++abi"},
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
    if (!is_chosen && !is_landmark) continue;
    if (!patcher) patcher.emplace(*file, path, listed);
    binary::Treatment treatment = patcher->treat(i, is_landmark);
    const auto index = static_cast<uint32_t>(plan.functions.size());
    plan.functions.push_back({function.name, function.range, std::string(treatment.skip_reason), role,
                              is_chosen, treatment.hooked.has_value()});
    if (treatment.hooked) {
      plan.hooked.emplace_back(*treatment.hooked).function = index;
    } else if (treatment.skip_reason.empty()) {
      treatment.patch.trampoline.function = index;
      treatment.patch.is_only_landmark = !is_chosen;
      plan.patches.push_back(treatment.patch);
    }
  }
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
                         take_varint(saved) != 0});
  }
  return functions;
}

}  // namespace wavelens::record
