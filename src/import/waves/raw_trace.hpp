// Thread traces as the GPU wrote them: PID_AGENT_shader_engine_ENGINE_DISPATCH.att, with the code objects in
// PID_..._code_object_id_ID.out.
#pragma once

#include "import/waves/decoder.hpp"
#include "import/waves/dispatch.hpp"

namespace wavelens::importers::waves {

bool is_raw_trace(const Input& input);
bool is_code_object(const Input& input);

struct RawDispatch {
  std::string name;  // such as "agent_7_dispatch_1", which rocprofv3 also puts after "ui_output_"
  std::map<int64_t, const Input*> engines;
  std::map<int64_t, std::string> code_objects;  // their paths, by id
};

std::vector<RawDispatch> raw_dispatches(std::span<const Input* const> traces,
                                        std::span<const Input* const> code_objects);

void read_raw_dispatch(const RawDispatch& raw, const Decoder& decoder, Trace& trace, Dispatch& dispatch);

}  // namespace wavelens::importers::waves
