#include "binary/patch/patcher.hpp"

#include "binary/code/processor.hpp"
#include "binary/patch/trampoline.hpp"

namespace wavelens::binary {
namespace {

// Their collectors look frames up by return address, and stop at one that they do not know.
bool walks_own_stack(const ElfFile& binary, const std::vector<ListedFunction>& functions) {
  const auto is_ocaml = [](const ListedFunction& function) { return function.name == "caml_start_program"; };
  return binary.section(".gopclntab") != nullptr || binary.section(".note.go.buildid") != nullptr ||
         std::ranges::any_of(functions, is_ocaml);
}

SkipReason reason_for_module(const ElfFile& binary, std::string_view path,
                             const std::vector<ListedFunction>& functions) {
  const bool is_known = binary.header().e_machine == EM_X86_64 || PreparedEntries::serves(binary);
  if (!is_known || binary.address_size() != 8) return skip::kOtherProcessor;
  for (const std::string_view prefix : {"ld-linux", "ld-2.", "ld64.so", "libgcc_s", "libunwind"}) {
    if (base_name(path).starts_with(prefix)) return skip::kInfrastructure;
  }
  return walks_own_stack(binary, functions) ? skip::kWalksStack : skip::kNone;
}

// The sampler itself calls the first two.
bool is_infrastructure(const std::string& name) {
  return name == "_dl_find_object" || name == "__errno_location" || name.starts_with("_Unwind_") ||
         name.starts_with("__cyg_profile_func_");
}

bool is_start_up_code(std::string_view name) {
  constexpr std::string_view kNames[] = {"_start",
                                         "_init",
                                         "_fini",
                                         "frame_dummy",
                                         "register_tm_clones",
                                         "deregister_tm_clones",
                                         "__do_global_dtors_aux",
                                         "_dl_relocate_static_pie"};
  return std::ranges::find(kNames, name) != std::end(kNames);
}

}  // namespace

Patcher::Patcher(const ElfFile& binary, std::string_view path, const std::vector<ListedFunction>& functions)
    : binary_(binary),
      functions_(functions),
      module_reason_(reason_for_module(binary, path, functions)),
      reader_(binary),
      conducts_(functions.size()) {
  if (PreparedEntries::serves(binary)) prepared_.emplace(binary, reader_.table(), reader_.imports_hooks());
}

Treatment Patcher::treat(size_t index, bool only_returns_there) {
  if (!module_reason_.empty()) return {module_reason_};
  const ListedFunction& function = functions_[index];
  if (function.is_cold_part) return {skip::kFragment};
  if (prepared_ && is_infrastructure(function.name)) return {skip::kInfrastructure};
  if (prepared_ && is_start_up_code(function.name)) return {skip::kStartUp};
  if (prepared_) return prepared_->treat(function, only_returns_there);
  if (reader_.imports_hooks() && conduct_of(index).after_entry_hook != 0)
    return {.hooked = reader_.describe_hooked(function.range.start, conduct_of(index).after_entry_hook)};
  Treatment treatment;
  treatment.skip_reason = check(index, only_returns_there, treatment.patch);
  return treatment;
}

SkipReason Patcher::check(size_t index, bool only_returns_there, ring::Patch& patch) {
  constexpr unsigned kLongestChain = 4;
  const ListedFunction& function = functions_[index];
  const uint64_t start = function.range.start;
  if (is_infrastructure(function.name)) return skip::kInfrastructure;
  if (is_start_up_code(function.name)) return skip::kStartUp;
  if (!function.has_unwind_entry) return skip::kNoUnwindEntry;
  if (!references_) references_.emplace(binary_, functions_);
  if (!reader_.is_entered_by_call(start) || may_be_fragment(index)) return skip::kFragment;
  if (!conduct_of(index).is_decodable) return skip::kUndecodable;
  if (!only_returns_there && passes_on_return_address(index, kLongestChain)) return skip::kUsesReturnAddress;

  const uint64_t room =
      index + 1 < functions_.size() ? functions_[index + 1].range.start - start : function.range.size;
  const SkipReason reason = make_patch(binary_.bytes_from(start).substr(0, room), start, patch);
  return !reason.empty() ? reason : is_entered_inside(index, patch) ? skip::kEnteredInside : skip::kNone;
}

const Conduct& Patcher::conduct_of(size_t index) {
  std::optional<Conduct>& conduct = conducts_[index];
  if (!conduct) conduct = reader_.read(functions_[index].range);
  return *conduct;
}

std::optional<size_t> Patcher::index_at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(
      functions_, address, {}, [](const ListedFunction& function) { return function.range.start; });
  if (after == functions_.begin() || !std::prev(after)->range.contains(address)) return std::nullopt;
  return after - functions_.begin() - 1;
}

// With no symbol, the cold part of a function that has no frame looks like a function. Tracing it would
// invent calls, and overwrite what the rest keeps below the stack pointer.
bool Patcher::may_be_fragment(size_t index) {
  const ListedFunction& function = functions_[index];
  const auto references = references_->into({function.range.start, 1});
  const auto is_call = [](const auto& reference) { return reference.flow == Flow::kCall; };
  if (function.has_symbol || std::ranges::any_of(references, is_call)) return false;

  const auto jumps_into_middle_of = [&](size_t other) {
    const Range range = functions_[other].range;
    return std::ranges::any_of(conduct_of(index).jumps_out, [&](uint64_t target) {
      return range.contains(target) && target != range.start;
    });
  };
  const auto is_from_its_whole = [&](const CrossReferences::Reference& reference) {
    const std::optional<size_t> other = index_at(reference.source);
    return other && other != index &&
           (reference.flow == Flow::kBranch || conduct_of(*other).uses_red_zone ||
            jumps_into_middle_of(*other));
  };
  const auto leads_back_to_red_zone = [&](uint64_t target) {
    const std::optional<size_t> other = index_at(target);
    return other && target != functions_[*other].range.start && reader_.is_entered_by_call(target) &&
           conduct_of(*other).uses_red_zone;
  };
  return std::ranges::any_of(references, is_from_its_whole) ||
         std::ranges::any_of(conduct_of(index).jumps_out, leads_back_to_red_zone);
}

// What a function jumps to gets its return address.
bool Patcher::passes_on_return_address(size_t index, unsigned jumps_left) {
  const Conduct& conduct = conduct_of(index);
  if (conduct.uses_return_address || jumps_left == 0) return conduct.uses_return_address;
  std::vector<size_t> others;
  for (const uint64_t target : conduct.jumps_out) {
    const std::optional<size_t> other = index_at(target);
    if (other && std::ranges::find(others, *other) == others.end()) others.push_back(*other);
  }
  return std::ranges::any_of(others,
                             [&](size_t other) { return passes_on_return_address(other, jumps_left - 1); });
}

// A loop that begins with the function would be taken for more calls of it.
bool Patcher::is_entered_inside(size_t index, const ring::Patch& patch) {
  const Range function = functions_[index].range;
  const Range inside{function.start + 1, patch.address + ring::Trampoline::kJumpBytes - function.start - 1};
  const auto is_loop = [&](const CrossReferences::Reference& reference) {
    return function.contains(reference.source) && reference.flow != Flow::kCall;
  };
  if (!references_->into(inside).empty() ||
      std::ranges::any_of(references_->into({function.start, 1}), is_loop))
    return true;
  const Conduct& conduct = conduct_of(index);
  if (conduct.indirect_jumps.empty()) return false;
  return may_compute_label_in(index, patch) || std::ranges::any_of(conduct.addresses, [&](uint64_t address) {
           return inside.contains(address) || has_table_entry_in(address, function, inside);
         });
}

// From one of its own labels, a function can work out any other.
bool Patcher::may_compute_label_in(size_t index, const ring::Patch& patch) {
  const Conduct& conduct = conduct_of(index);
  const Range function = functions_[index].range;
  if (std::ranges::none_of(conduct.addresses, [&](uint64_t address) { return function.contains(address); }))
    return false;
  for (size_t offset = 0; offset < ring::Trampoline::kJumpBytes; ++offset) {
    const auto leads_there = [&](uint64_t jump) {
      return reader_.may_jump_between(jump, patch.address + offset);
    };
    if (patch.trampoline.moved_to[offset] != 0 && std::ranges::any_of(conduct.indirect_jumps, leads_there))
      return true;
  }
  return false;
}

// The address is tried as each kind of jump table, for as far as the entries lead to code.
bool Patcher::has_table_entry_in(uint64_t table, Range function, Range forbidden) const {
  constexpr size_t kLongestTable = 1 << 16;
  if (function.contains(table)) return false;
  const std::string_view bytes = binary_.bytes_from(table).substr(0, kLongestTable);
  for (const size_t size : {sizeof(uint32_t), sizeof(uint64_t)}) {
    for (size_t at = 0; at + size <= bytes.size(); at += size) {
      const uint64_t target = (size == sizeof(uint32_t) ? table : 0) + signed_number(bytes.substr(at, size));
      if (forbidden.contains(target)) return true;
      // An impossible case may lead to the function's very end.
      if (target - function.start > function.size && !index_at(target)) break;
    }
  }
  return false;
}

}  // namespace wavelens::binary
