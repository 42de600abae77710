// Version 3 of rocpd, the SQLite database of AMD's profilers.
#pragma once

#include <string>

#include "export/database.hpp"

namespace wavelens::exporters::rocpd {

// AMD's tools merge databases, so a table's name ends in the database's GUID, and a view has the plain name.
class Schema {
 public:
  // Creates all tables and views, under a new GUID.
  explicit Schema(Database& database);

  // `table` is without "rocpd_" and the GUID.
  Inserter inserter(std::string_view table, const std::string& columns) const;

 private:
  Database& database_;
  std::string suffix_;
};

// The views that join the tables, which people and AMD's tools query.
std::string view_statements();

// An agent's `extdata`, from which AMD's tools take its kind and numbers. `device` is -1 for the processor.
std::string agent_details(int64_t agent, int32_t device, std::string_view name);

}  // namespace wavelens::exporters::rocpd
