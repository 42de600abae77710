#include "binary/die_names.hpp"

#include <fmt/core.h>

#include "binary/demangle.hpp"

namespace wavelens::binary {
namespace {

// Types branch, so a cycle among them must be cut much sooner than a chain.
constexpr int kMaxTypeDepth = 16;

int tag_of(Dwarf_Die die) {
  return dwarf_tag(&die);
}

std::optional<Dwarf_Die> type_of(Dwarf_Die die) {
  return referred_die(declaration_of(die), DW_AT_type);
}

// A parameter's own qualifiers are no part of a signature.
std::optional<Dwarf_Die> unqualified(std::optional<Dwarf_Die> type) {
  for (int depth = 0; type && depth < kMaxTypeDepth; ++depth) {
    const int tag = tag_of(*type);
    if (tag != DW_TAG_const_type && tag != DW_TAG_volatile_type && tag != DW_TAG_restrict_type) {
      const std::optional<Dwarf_Die> target = type_of(*type);
      const bool names_its_target =
          target && text_attribute(*target, DW_AT_name).empty() &&
          (tag_of(*target) == DW_TAG_structure_type || tag_of(*target) == DW_TAG_enumeration_type);
      if (tag != DW_TAG_typedef || names_its_target) break;
    }
    type = type_of(*type);
  }
  return type;
}

bool points_to_const(std::optional<Dwarf_Die> pointer) {
  const std::optional<Dwarf_Die> target = pointer ? type_of(*pointer) : std::nullopt;
  return target && tag_of(*target) == DW_TAG_const_type;
}

std::string_view builtin_spelling(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> kSpellings[] = {
      {"short int", "short"},
      {"short unsigned int", "unsigned short"},
      {"long int", "long"},
      {"long unsigned int", "unsigned long"},
      {"long long int", "long long"},
      {"long long unsigned int", "unsigned long long"},
      {"__int128 unsigned", "unsigned __int128"}};
  for (const auto& [gcc, demangler] : kSpellings) {
    if (name == gcc) return demangler;
  }
  return name;
}

std::string array_bounds(Dwarf_Die array) {
  std::string text;
  for_each_child(array, [&](Dwarf_Die bound) {
    const std::optional<uint64_t> last = number_attribute(bound, DW_AT_upper_bound);
    const std::optional<uint64_t> count = last ? *last + 1 : number_attribute(bound, DW_AT_count);
    text += count ? fmt::format("[{}]", *count) : "[]";
  });
  return text;
}

std::string parenthesised(const std::string& declarator) {
  return declarator.empty() ? " " : fmt::format(" ({})", declarator);
}

}  // namespace

Language language_of(Dwarf_Die unit) {
  constexpr int kCpp17 = 0x2A;  // added after DWARF 5
  constexpr int kCpp20 = 0x2B;
  constexpr int kFortran18 = 0x2D;
  switch (dwarf_srclang(&unit)) {
    case -1:
      return Language::kUnknown;
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case kCpp17:
    case kCpp20:
      return Language::kCpp;
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
    case kFortran18:
      return Language::kFortran;
    default:
      return Language::kOther;
  }
}

const std::vector<Dwarf_Die>& DieNames::children_of(Dwarf_Die parent) {
  const auto [entry, is_new] = children_.try_emplace(parent.addr);
  std::vector<Dwarf_Die>& children = entry->second;
  if (is_new) for_each_child(parent, [&](Dwarf_Die child) { children.push_back(child); });
  return children;
}

// Entries are stored depth first, so the way down is through the last child that starts no later.
std::optional<Dwarf_Die> DieNames::parent_of(Dwarf_Die die) {
  Dwarf_Die parent;
  if (dwarf_diecu(&die, &parent, nullptr, nullptr) == nullptr) return std::nullopt;
  for (int depth = 0; depth < kMaxDieDepth; ++depth) {
    const std::vector<Dwarf_Die>& children = children_of(parent);
    const auto after = std::partition_point(children.begin(), children.end(),
                                            [&](const Dwarf_Die& child) { return child.addr <= die.addr; });
    if (after == children.begin()) break;
    if (std::prev(after)->addr == die.addr) return parent;
    parent = *std::prev(after);
  }
  return std::nullopt;
}

// Under -g1 every function would seem to have no parameters.
bool DieNames::describes_types(Dwarf_Die unit) {
  const auto [entry, is_new] = describes_types_.try_emplace(unit.addr);
  if (is_new) {
    const std::vector<Dwarf_Die>& children = children_of(unit);
    entry->second = std::any_of(children.begin(), children.end(), [](Dwarf_Die child) {
      return tag_of(child) == DW_TAG_base_type || has_attribute(child, DW_AT_type);
    });
  }
  return entry->second;
}

std::string DieNames::scope_prefix(Dwarf_Die die, int depth) {
  const std::optional<Dwarf_Die> parent = depth < kMaxTypeDepth ? parent_of(die) : std::nullopt;
  switch (parent ? tag_of(*parent) : 0) {
    case DW_TAG_namespace:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
      return qualified(*parent, depth + 1) + "::";
    case DW_TAG_subprogram:
      return cpp_function(declaration_of(*parent), depth + 1) + "::";
    case DW_TAG_lexical_block:
      return scope_prefix(*parent, depth + 1);
    default:
      return {};
  }
}

std::string DieNames::qualified(Dwarf_Die die, int depth) {
  die = declaration_of(referred_die(die, DW_AT_signature).value_or(die));
  std::string name(text_attribute(die, DW_AT_name));
  if (name.empty() && tag_of(die) == DW_TAG_namespace) name = "(anonymous namespace)";
  if (name.empty() || name.starts_with("._anon") || name.starts_with("<lambda")) {
    // DWARF does not number lambdas as symbols do, and a guess could take the name of another.
    const std::vector<Dwarf_Die>& members = children_of(die);
    const bool is_lambda = std::any_of(members.begin(), members.end(), [](Dwarf_Die member) {
      return text_attribute(member, DW_AT_name).starts_with("operator()");
    });
    const uint64_t line = number_attribute(die, DW_AT_decl_line).value_or(0);
    name = fmt::format("{{{}{}}}", is_lambda ? "lambda" : "unnamed type",
                       line == 0 ? "" : fmt::format(" at line {}", line));
  }
  return scope_prefix(die, depth) + name;
}

// `declarator` is what has been spelled so far, such as "* const&". It follows the innermost type.
std::string DieNames::type(std::optional<Dwarf_Die> die, const std::string& declarator, int depth) {
  if (!die) return "void" + declarator;
  if (depth >= kMaxTypeDepth) return "?" + declarator;
  const std::optional<Dwarf_Die> target = type_of(*die);
  switch (tag_of(*die)) {
    case DW_TAG_pointer_type:
      return type(target, "*" + declarator, depth + 1);
    case DW_TAG_reference_type:
      return type(target, "&" + declarator, depth + 1);
    case DW_TAG_rvalue_reference_type:
      return type(target, "&&" + declarator, depth + 1);
    case DW_TAG_const_type:
      return type(target, declarator.starts_with(" const") ? declarator : " const" + declarator, depth + 1);
    case DW_TAG_volatile_type:
      return type(target, " volatile" + declarator, depth + 1);
    case DW_TAG_restrict_type:
      return type(target, " restrict" + declarator, depth + 1);
    case DW_TAG_ptr_to_member_type:
      return type(
          target,
          fmt::format(" {}::*{}", type(referred_die(*die, DW_AT_containing_type), "", depth + 4), declarator),
          depth + 1);
    case DW_TAG_array_type:
      return type(target, parenthesised(declarator) + (declarator.empty() ? "" : " ") + array_bounds(*die),
                  depth + 1);
    case DW_TAG_subroutine_type:
      return type(target, parenthesised(declarator) + parameters(*die, depth + 4), depth + 1);
    case DW_TAG_base_type:
    case DW_TAG_unspecified_type:
      return std::string(builtin_spelling(text_attribute(*die, DW_AT_name))) + declarator;
    case DW_TAG_typedef:
      if (const auto real = unqualified(die); !real || real->addr != die->addr)
        return type(target, declarator, depth + 1);
      [[fallthrough]];
    default:
      return qualified(*die, depth + 2) + declarator;
  }
}

std::string DieNames::parameters(Dwarf_Die function, int depth) {
  std::string list;
  bool is_const = false;
  const auto add = [&](Dwarf_Die child) {
    const int tag = tag_of(child);
    if (tag != DW_TAG_formal_parameter && tag != DW_TAG_unspecified_parameters) return;
    const std::optional<Dwarf_Die> declared = unqualified(type_of(child));
    if (has_attribute(child, DW_AT_artificial)) {
      is_const = is_const || points_to_const(declared);
      return;
    }
    if (!list.empty()) list += ", ";
    list += tag == DW_TAG_formal_parameter ? type(declared, "", depth + 1) : "...";
  };
  for_each_child(function, [&](Dwarf_Die child) {
    if (tag_of(child) == DW_TAG_GNU_formal_parameter_pack) for_each_child(child, add);
    add(child);
  });
  return fmt::format("({}){}", list, is_const ? " const" : "");
}

std::string DieNames::cpp_function(Dwarf_Die declaration, int depth) {
  for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name}) {
    if (const std::string_view symbol = text_attribute(declaration, attribute); !symbol.empty())
      return demangle(symbol);
  }
  std::string name(text_attribute(declaration, DW_AT_name));
  const std::optional<Dwarf_Die> parent = parent_of(declaration);
  Dwarf_Die unit;
  if (!parent || dwarf_diecu(&declaration, &unit, nullptr, nullptr) == nullptr || !describes_types(unit))
    return name;
  const bool is_free = parent->addr == unit.addr || tag_of(*parent) == DW_TAG_namespace;
  const bool has_c_linkage =
      is_free && has_attribute(declaration, DW_AT_external) && name.find('<') == std::string::npos;
  return has_c_linkage ? name : scope_prefix(declaration, depth) + name + parameters(declaration, depth);
}

std::string DieNames::function(Dwarf_Die declaration, Language fallback) {
  Dwarf_Die unit;
  Language language =
      dwarf_diecu(&declaration, &unit, nullptr, nullptr) == nullptr ? fallback : language_of(unit);
  if (language == Language::kUnknown) language = fallback;
  std::string name(text_attribute(declaration, DW_AT_name));
  if (name.empty()) return name;
  if (language == Language::kCpp) return cpp_function(declaration, 0);
  const std::optional<Dwarf_Die> parent =
      language == Language::kFortran ? parent_of(declaration) : std::nullopt;
  if (!parent || tag_of(*parent) != DW_TAG_module) return name;
  return fmt::format("{}::{}", text_attribute(*parent, DW_AT_name), name);
}

}  // namespace wavelens::binary
