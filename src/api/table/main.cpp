// Writes everything that comes from the function table into the build tree.
#include <fmt/core.h>

#include <cstdio>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <vector>

#include "api/table/outputs.hpp"
#include "api/table/table.hpp"

namespace vmpi::table {
namespace {

std::string contents(std::ifstream& file) { return {std::istreambuf_iterator<char>(file), {}}; }

std::string read(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error(fmt::format("{}: cannot read", path));
  return contents(file);
}

/// Leaves a file that is current alone, so that what includes it is not compiled again.
void write(const std::string& path, const std::string& text) {
  if (std::ifstream old(path); old && contents(old) == text) return;
  std::ofstream file(path);
  if (!(file << text << std::flush)) {
    throw std::runtime_error(fmt::format("{}: cannot write", path));
  }
}

Table read_table(const std::string& path) {
  const std::string text = read(path);
  try {
    return parse(text);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}:{}", path, error.what()));
  }
}

std::string header(const std::string& template_path, const Table& table) {
  constexpr std::string_view marker = "@PROTOTYPES@";
  std::string text = read(template_path);
  const auto position = text.find(marker);
  if (position == std::string::npos) {
    throw std::runtime_error(fmt::format("{}: no {}", template_path, marker));
  }
  return text.replace(position, marker.size(), prototypes(table));
}

void generate(const std::vector<std::string>& arguments) {
  if (arguments.size() != 4) {
    throw std::runtime_error("usage: vmpi_generate TABLE MPI_H_TEMPLATE MPI_H FOLDER");
  }
  const Table table = read_table(arguments[0]);
  const std::string& folder = arguments[3];
  write(arguments[2], header(arguments[1], table));
  write(folder + "/api/entries.h", entries_header(table));
  write(folder + "/api/stub/functions.inc", stub_functions(table));
  write(folder + "/api/handlers.hpp", handlers_header(table));
  write(folder + "/api/thunks.cpp", thunks(table));
  write(folder + "/mpi-support.md", support_page(table));
}

}  // namespace
}  // namespace vmpi::table

int main(int argc, char** argv) {
  try {
    vmpi::table::generate({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
