#include "server/snapshot.hpp"

#include <malloc.h>

#include "model/sources.hpp"
#include "server/answers.hpp"
#include "server/index_cache.hpp"
#include "server/questions/costs.hpp"

namespace wavelens::server {

Snapshot::Snapshot() : recent_costs(std::make_unique<RecentCosts>()) {}
Snapshot::~Snapshot() = default;

std::shared_ptr<const Snapshot> open_snapshot(const std::string& path, model::OpenOptions options,
                                              Baselines baselines) {
  options.keeps_sources = true;
  const auto snapshot = std::make_shared<Snapshot>();
  snapshot->path = path;
  snapshot->baselines = std::move(baselines);
  model::check_is_recording(path);
  // Files on disk may change, so the cache must not hold them.
  const model::SourceSearch search = std::exchange(options.source_search, {});
  if (const IndexCache cache(path, options); !cache.load(*snapshot)) {
    snapshot->run = model::open_recording(path, options);
    const Question overview{"overview"};
    snapshot->stored_answers[overview.key()] = answer(*snapshot, overview);
    cache.build(*snapshot);
  }
  model::add_sources(snapshot->run, search);
  malloc_trim(0);  // or a server would keep for hours what it needed only now
  return snapshot;
}

}  // namespace wavelens::server
