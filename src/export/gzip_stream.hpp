#pragma once

#include <memory>
#include <string>

#include "analysis/table.hpp"

struct z_stream_s;

namespace wavelens::exporters {

class GzipStream {
 public:
  explicit GzipStream(const analysis::Sink& sink);
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;
  ~GzipStream();

  void write(std::string_view bytes);
  void finish();

 private:
  void compress(int flush);

  const analysis::Sink& sink_;
  std::unique_ptr<z_stream_s> stream_;
  std::string waiting_;
};

}  // namespace wavelens::exporters
