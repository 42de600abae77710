// Makes a wrapper of each row of the table. One serves both families, since it takes words for arguments.

#include "probes/mpi/wrappers.hpp"

#include <utility>

#include "probes/mpi/roles.hpp"

namespace wavelens::mpi {
namespace {

constexpr std::array<Shape, kRowCount> kShapes = [] {
  std::array<Shape, kRowCount> shapes;
  for (size_t row = 0; row < kRowCount; ++row) shapes[row] = Shape(function_of(row));
  return shapes;
}();

int record(Call& call) {
  switch (call.role()) {
    case Role::kInit:
      return on_init(call);
    case Role::kFinalize:
      return on_finalize(call);
    case Role::kSession:
      return on_session(call);
    case Role::kMessage:
      return on_message(call);
    case Role::kProbe:
      return on_probe(call);
    case Role::kMatchedReceive:
      return on_matched_receive(call);
    case Role::kStart:
      return on_requests(call, PartKind::kStart);
    case Role::kCancel:
      return on_requests(call, PartKind::kCancel);
    case Role::kFreeRequest:
      return on_requests(call, PartKind::kFreeRequest);
    case Role::kWait:
    case Role::kTest:
      return on_completion(call);
    case Role::kAsk:
      return on_ask(call);
    case Role::kCollective:
      return on_collective(call);
    case Role::kPut:
    case Role::kGet:
      return on_one_sided(call);
    case Role::kRead:
      return on_read(call);
    case Role::kPlain:
      break;
  }
  return on_plain(call);
}

[[gnu::noinline]] int dispatch(uint32_t number, Arguments& arguments, runtime::CallSite site) {
  Call call(number, kShapes[number % kRowCount], arguments, site);
  const bool may_come_first = call.role() == Role::kInit || call.role() == Role::kSession;
  return output.host->is_recording() && (may_come_first || is_ready()) ? record(call) : call.run_unrecorded();
}

template <uint32_t kNumber, class... Words>
int wrap(Words... words) {
  Arguments arguments{words...};
  return dispatch(kNumber, arguments, runtime::site_of(__builtin_frame_address(0)));
}

template <uint32_t kNumber, size_t... kIndexes>
void* wrapper_taking(std::index_sequence<kIndexes...>) {
  static_assert(sizeof...(kIndexes) <= kMostParameters);
  if constexpr (exists(kNumber)) return reinterpret_cast<void*>(&wrap<kNumber, decltype(Word{kIndexes})...>);
  return nullptr;
}

template <uint32_t... kNumbers>
void* wrapper_among(size_t number, std::integer_sequence<uint32_t, kNumbers...>) {
  void* const wrappers[] = {
      wrapper_taking<kNumbers>(std::make_index_sequence<function_of(kNumbers).signature.size()>())...};
  return wrappers[number];
}

}  // namespace

void* wrapper_of(size_t number) {
  return wrapper_among(number, std::make_integer_sequence<uint32_t, kFunctionCount>());
}

}  // namespace wavelens::mpi
