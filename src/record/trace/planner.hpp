#pragma once

#include <map>
#include <tuple>

#include "record/chore.hpp"
#include "record/listener.hpp"
#include "record/process_batch.hpp"
#include "record/store.hpp"
#include "record/trace/function_table.hpp"

namespace wavelens::record {

// Tells processes which functions to trace, and how. Each module is planned once, in a child process, while
// those that have loaded it wait and the rings go on being drained.
class Planner final : public Chore {
 public:
  Planner(const TraceOptions& options, const ModuleFiles& files, Store& store)
      : files_(files), store_(store), choice_(options) {}
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;
  ~Planner() override;

  const FunctionTable& functions() const { return functions_; }
  void answer(Arrival question, ProcessBatch& asker);

  int64_t attend(int64_t now_ns) override;
  void add_waits(std::vector<pollfd>& waits) const override;
  void conclude() override;

 private:
  struct Job {
    const format::Module* module = nullptr;
    Fd plan;     // empty once it is done, if there is nothing to patch
    Fd outcome;  // see save_outcome
    Fd ending;   // a pipe that the child holds open
    pid_t child = 0;
    std::vector<Fd> askers;
    int64_t late_since_ns = 0;  // when a process asked that was already running
  };

  void ask_for_plan(Arrival question, ProcessBatch& asker);
  uint32_t number_of_python(const Arrival& question, ProcessBatch& asker);
  bool start(Job& job, int file);
  void finish(Job& job, bool has_succeeded);
  void enlist(Job& job, std::vector<PlannedFunction> planned);
  void complain_of_unmet_modules();
  void write_news();

  const ModuleFiles& files_;
  Store& store_;
  FunctionChoice choice_;
  FunctionTable functions_;
  std::map<uint64_t, Job> jobs_;  // by fingerprint
  std::vector<Job*> running_;
  std::map<std::tuple<const format::Module*, std::string, uint32_t>, uint32_t> python_numbers_;
  format::BatchBuilder news_;  // for the recorder's stream
  int64_t next_write_ns_ = 0;
  int64_t late_waits_ns_ = 0;
  bool has_concluded_ = false;
};

}  // namespace wavelens::record
