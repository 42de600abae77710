#pragma once

#include <map>
#include <tuple>

#include "export/dispatch.hpp"
#include "export/numbering.hpp"
#include "export/rocpd/schema.hpp"

namespace wavelens::exporters::rocpd {

// The rows that events refer to. Each is added when its id is first asked for.
class Catalog {
 public:
  static constexpr int32_t kProcessor = -1;  // in place of a device

  struct Owner {
    int64_t node = 0;
    int64_t process = 0;
  };

  Catalog(Excerpt& excerpt, const Schema& schema);

  int64_t string(std::string_view text);
  Owner owner(model::TrackId track);
  // Any track can stand in for a thread.
  int64_t thread(model::TrackId track);
  int64_t agent(model::TrackId track, int32_t device);
  int64_t queue(model::TrackId track);  // its stream has the same id
  int64_t kernel(model::TrackId queue, model::StringId name, const Dispatch& dispatch);
  int64_t counter(model::TrackId track, model::StringId name);
  int64_t counter_track(model::TrackId track, model::StringId name);

 private:
  struct Table {
    Inserter inserter;
    std::map<std::tuple<int64_t, int64_t, int64_t, int64_t>, int64_t> ids;
  };

  int64_t node(const std::string& host);
  int64_t code_object(model::TrackId queue);

  Excerpt& excerpt_;
  const model::Run& run_;
  Numbering numbers_;
  StringPool texts_;
  Inserter strings_;
  Inserter streams_;
  Table nodes_;
  Table processes_;
  Table threads_;
  Table agents_;
  Table queues_;
  Table code_objects_;
  Table kernels_;
  Table counters_;
  Table counter_tracks_;
};

}  // namespace wavelens::exporters::rocpd
