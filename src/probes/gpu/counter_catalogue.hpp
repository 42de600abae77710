// How `wavelens list` asks a probe about its vendor's counters. The probe is then loaded into the command.
#pragma once

#include <cstdint>

namespace wavelens::gpu {

struct CatalogueQuestion {
  const char* chip;  // empty for that of the first GPU here
  const char* plan;  // see format/gpu_plan.hpp
  bool lists_all;    // of the counters that could be in such a plan

  void* listener;
  void (*add_counter)(void* listener, const char* name, const char* unit, const char* description);
  void (*add_problem)(void* listener, const char* cause, const char* remedy);

  // The answer.
  char found_chip[64];  // empty if there is none, which a problem explains
  uint64_t passes;      // that the plan takes
};

using AskCatalogue = void (*)(CatalogueQuestion* question);
constexpr char kCatalogueSymbol[] = "wavelens_list_counters";

}  // namespace wavelens::gpu
