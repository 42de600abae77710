#include "server/questions/questions.hpp"

#include "server/questions/code.hpp"
#include "server/questions/faults.hpp"
#include "server/questions/waves.hpp"

namespace wavelens::server {

std::span<const QuestionKind> profile_questions() {
  static constexpr QuestionKind kKinds[] = {
      {"run", write_run, false},
      {"overview", write_overview, true},
      {"tree", write_tree, true},
      {"flat", write_flat, true},
      {"neighbours", write_neighbours, true},
      {"spread", write_spread, true},
      {"matches", write_matches, true},
      {"names", write_names, false},
      {"files", write_files, true},
      {"lines", write_lines, true},
      {"text", write_text, false},
      {"code_functions", write_code_functions, false},
      {"code", write_code, false},
      {"table", write_table, true},
      {"ranks", write_ranks, true},
      {"faults", write_faults, true},
      {"fault_wave", write_fault_wave, true},
      {"waves", write_waves, true},
      {"wave_costs", write_wave_costs, true},
      {"wave_steps", write_wave_steps, true},
      {"wave_formula", write_wave_formula, true},
      {"csv", write_csv, true},
  };
  return kKinds;
}

}  // namespace wavelens::server
