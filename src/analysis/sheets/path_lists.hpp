// A list by call path, twice: whole for programs, and for people with the paths that read alike as one row.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "analysis/render/path_text.hpp"
#include "analysis/sheets/sheet.hpp"

namespace wavelens::analysis {

// `Sum` has add(const Sum&), and `list_of` turns such a map into a SheetList.
template <class Kind, class Sum, class ListOf>
void add_path_lists(Sheet& sheet, const model::Run& run,
                    const std::map<std::pair<Kind, PathId>, Sum>& by_path, ListOf list_of) {
  std::map<std::string, PathId> first_by_text;
  std::map<std::pair<Kind, PathId>, Sum> merged;
  for (const auto& [key, sum] : by_path) {
    const render::Cell cell = render::brief_path_cell(run, sheet.paths->frames(key.second));
    const PathId first = first_by_text.try_emplace(cell.before + cell.text, key.second).first->second;
    merged[{key.first, first}].add(sum);
  }
  sheet.lists.emplace_back(list_of(by_path)).title.clear();
  SheetList& brief = sheet.lists.emplace_back(list_of(merged));
  brief.name.clear();
  brief.has_brief_paths = true;
}

}  // namespace wavelens::analysis
