// The function table, as read from functions.txt, whose first lines describe the format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace vmpi::table {

enum class Level : std::uint8_t { engine, stub, both, missing };

struct Parameter {
  std::string name;
  std::string type;        ///< As C spells it, without const, stars or brackets; or "...".
  std::string large_type;  ///< The type in the large-count twin, if it is another.
  std::string stars;
  std::string brackets;
  bool constant = false;
  bool inout = false;
  bool logical = false;

  [[nodiscard]] bool by_value() const { return stars.empty() && brackets.empty(); }
};

/// One C function. A row with a large-count twin gives two.
struct Function {
  std::string name;     ///< Without MPI_ or VMPI_.
  std::string handler;  ///< Lower case; twins and other names share one.
  std::string chapter;
  std::string caveat;
  std::string result;  ///< Empty for an error code.
  std::vector<Parameter> parameters;
  Level level = Level::missing;
  bool fast = false;
  bool anytime = false;
  bool alias = false;
  bool twin = false;
  bool extension = false;

  [[nodiscard]] std::string c_name() const { return (extension ? "VMPI_" : "MPI_") + name; }

  /// Another name for a function of the stub's goes through that function's entry.
  [[nodiscard]] bool has_entry() const {
    return level == Level::engine || (level == Level::both && !alias);
  }
  [[nodiscard]] std::string result_type() const { return result.empty() ? "int" : result; }
};

using Table = std::vector<Function>;

/// Throws std::runtime_error, saying "LINE: cause", for a bad row.
Table parse(std::string_view text);

std::string lower(std::string text);

}  // namespace vmpi::table
