#include "runtime/trace_host.hpp"

#include "python/code.hpp"
#include "runtime/libc.hpp"
#include "runtime/module_table.hpp"
#include "runtime/preloaded_probes.hpp"
#include "runtime/process.hpp"
#include "runtime/python_stack.hpp"
#include "runtime/thread.hpp"

namespace wavelens::runtime {
namespace {

// In this order, since a child of fork stops recording before it takes its own id.
ring::SegmentHeader* own_header() {
  return process.is_this_one() && process.wants_events() ? &process.channel.header() : nullptr;
}

long ask_for_plan(const LoadedObject& object, bool is_late) {
  ring::ModuleRecord record = identify_module(object);
  record.slot = is_late ? 1 : 0;
  const std::string_view name = object.name;
  return process.channel
      .ask(ring::Purpose::kPlan, {reinterpret_cast<const char*>(&record), sizeof record},
           {name.data(), std::min(name.size(), ring::kLongestCommand)})
      .fd;
}

uint32_t ask_for_number(const void* code_object) {
  if (own_header() == nullptr) return 0;
  uint8_t bytes[ring::kLongestCommand];
  OwnMemory memory({}, 0);
  const python::CodeDescription code(memory, *known_interpreter(), reinterpret_cast<uint64_t>(code_object),
                                     sizeof bytes);
  if (code.size() > sizeof bytes) return 0;
  code.copy_to(bytes);
  return process.channel
      .ask(ring::Purpose::kPythonFunction, {reinterpret_cast<const char*>(&code.record), sizeof code.record},
           {reinterpret_cast<const char*>(bytes), code.size()})
      .number;
}

unsigned python_version_of(const LoadedObject& object) {
  notice_interpreter(object);
  const python::Interpreter* interpreter = known_interpreter();
  return interpreter != nullptr && object.has_code_at(interpreter->evaluation_loop)
             ? interpreter->minor_version()
             : 0;
}

bool find_unwind_entry(uint64_t address, unwind::Entry& entry) {
  LoadedObject object;
  return find_loaded_object(address, object) && unwind_table(object).find(address, entry);
}

// The runtime starts before all other libraries, so their constructors are traced too.
[[gnu::constructor]] void start_tracer(int, char** arguments, char** environment) {
  start_process(arguments, environment);
  if (wavelens_trace_probe == nullptr) return;
  wavelens_trace_probe();
  Thread* thread = Thread::current();
  if (thread != nullptr && process.wants_events()) thread->sampler.charge_set_up();
}

}  // namespace

extern "C" [[gnu::visibility("default")]] constinit const TraceHost wavelens_trace_host = {
    .session = &process.settings.session,
    .attach = [](const Tracer& attached) { tracer = &attached; },
    .header = own_header,
    .send_ring = [](long memory_fd) { return process.channel.send_call_ring(memory_fd); },
    .ask_for_plan = ask_for_plan,
    .ask_for_number = ask_for_number,
    .python_version_of = python_version_of,
    .iterate_objects = [](int (*visit)(dl_phdr_info*, size_t, void*),
                          void* context) { return libc().iterate_objects(visit, context); },
    .find_object = find_loaded_object,
    .find_unwind_entry = find_unwind_entry};

}  // namespace wavelens::runtime
