#pragma once

#include <map>

#include "import/amd/json_record.hpp"

namespace wavelens::importers::amd {

// All that the records of one process in rocprofv3's JSON refer to.
class JsonTables {
 public:
  struct Described {
    Agent agent;
    std::string model;
  };

  explicit JsonTables(Trace& trace) : trace_(trace) {}

  // Takes a member of the process's object, if it is a table.
  void read_member(std::string_view key, JsonReader& json);

  // What a table lacks gets a name from its number.
  std::string_view domain(const JsonRecord& record) const;
  std::string_view operation(const JsonRecord& record) const;
  std::string_view marker_message(uint64_t correlation) const;  // empty without
  Agent agent(uint64_t handle) const;
  Dispatch dispatch(const JsonRecord& record) const;
  PcSample pc_sample(const JsonRecord& record) const;

  format::Process process;
  std::map<uint64_t, Described> agents;
  std::multimap<int64_t, JsonRecord> counted;  // by dispatch; one that was replayed has several

 private:
  struct Domain {
    StringId name = 0;
    std::vector<StringId> operations;
  };

  void read_metadata(JsonReader& json);
  void read_agents(JsonReader& json);
  void read_strings(JsonReader& json);
  void read_domain(JsonReader& json);
  void read_kernel(JsonReader& json);
  void read_list(JsonReader& json, std::vector<StringId>& list);
  void read_names(JsonReader& json, std::string_view id_key, std::string_view name_key,
                  std::map<uint64_t, StringId>& names);

  Trace& trace_;
  std::vector<Domain> domains_;
  std::map<uint64_t, Kernel> kernels_;
  std::map<uint64_t, StringId> counter_names_;
  std::map<uint64_t, StringId> code_objects_;
  std::map<uint64_t, StringId> marker_messages_;
  std::vector<StringId> instructions_;
  std::vector<StringId> sources_;
};

}  // namespace wavelens::importers::amd
