// The text of each file that is generated from the table.
#pragma once

#include <string>

#include "api/table/table.hpp"

namespace vmpi::table {

/// The MPI_ and PMPI_ prototypes of mpi.h.
std::string prototypes(const Table& table);
/// api/entries.h: the numbers of the functions, and struct vmpi_entries.
std::string entries_header(const Table& table);
/// api/stub/functions.inc: the stub's entry points.
std::string stub_functions(const Table& table);
/// api/handlers.hpp: what the engine must define.
std::string handlers_header(const Table& table);
/// api/thunks.cpp: the entries, each of which dispatches to a handler.
std::string thunks(const Table& table);
/// docs/mpi-support.md.
std::string support_page(const Table& table);

}  // namespace vmpi::table
