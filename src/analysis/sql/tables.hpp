// The tables of docs/sql.md. Their names and columns are a promise to users' scripts. Each reads straight
// from the run, which must outlive it.
#pragma once

#include "analysis/sql/virtual_table.hpp"
#include "model/run.hpp"

namespace wavelens::analysis::sql {

// In event_tables.cpp: read segment by segment.
TableDefinition samples_table(const model::Run& run);
TableDefinition spans_table(const model::Run& run);
TableDefinition span_values_table(const model::Run& run);
TableDefinition links_table(const model::Run& run);
TableDefinition counters_table(const model::Run& run);

// In frames_table.cpp.
TableDefinition frames_table(const model::Run& run);

// In run_tables.cpp: read from memory.
TableDefinition tracks_table(const model::Run& run);
TableDefinition metrics_table(const model::Run& run);
TableDefinition instructions_table(const model::Run& run);
TableDefinition losses_table(const model::Run& run);
TableDefinition causal_table(const model::Run& run);  // worked out on first use
TableDefinition facts_table(const model::Run& run);
TableDefinition projections_table(const model::Run& run);       // worked out on first use
TableDefinition traced_functions_table(const model::Run& run);  // likewise

}  // namespace wavelens::analysis::sql
