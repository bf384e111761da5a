#include "api/table/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

namespace vmpi::table {
namespace {

bool is_space(char c) { return c == ' ' || c == '\n'; }
bool is_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// Reads one row, or one chapter heading, from left to right.
class Reader {
 public:
  Reader(std::string_view text, int line) : rest_(text), line_(line) {}

  [[noreturn]] void reject(const std::string& cause) const {
    throw std::runtime_error(fmt::format("{}: {}", line_, cause));
  }

  bool at_end() {
    while (!rest_.empty() && is_space(rest_.front())) rest_.remove_prefix(1);
    return rest_.empty();
  }

  bool accept(std::string_view token) {
    if (at_end() || !rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) expected(fmt::format("'{}'", token));
  }

  std::string word(const std::string& what) {
    if (at_end() || !is_word(rest_.front())) expected(what);
    std::string word(rest_.begin(), std::ranges::find_if_not(rest_, is_word));
    rest_.remove_prefix(word.size());
    return word;
  }

  /// The text before `closer`, with each run of white space as one blank.
  std::string until(char closer) {
    const auto end = rest_.find(closer);
    if (end == std::string_view::npos) reject(fmt::format("no closing '{}'", closer));
    std::string text;
    for (const char c : rest_.substr(0, end)) {
      if (!is_space(c) || !text.ends_with(' ')) text += is_space(c) ? ' ' : c;
    }
    rest_.remove_prefix(end + 1);
    return text;
  }

 private:
  [[noreturn]] void expected(const std::string& what) const {
    reject(fmt::format("expected {} before '{}'", what, rest_.substr(0, rest_.find('\n'))));
  }

  std::string_view rest_;
  int line_;
};

std::string c_type(const Reader& row, const std::string& word) {
  if (std::isupper(static_cast<unsigned char>(word.front())) != 0) return "MPI_" + word;
  if (word == "logical") return "int";
  if (word == "int" || word == "char" || word == "void" || word == "double") return word;
  row.reject(fmt::format("unknown type '{}'", word));
}

Parameter read_parameter(Reader& row) {
  Parameter parameter;
  if (row.accept("...")) {
    parameter.type = "...";
    return parameter;
  }
  parameter.constant = row.accept("const ");
  parameter.inout = !parameter.constant && row.accept("inout ");
  const std::string type = row.word("a type");
  parameter.type = c_type(row, type);
  parameter.logical = type == "logical";
  if (row.accept("|")) parameter.large_type = c_type(row, row.word("the twin's type"));
  while (row.accept("*")) parameter.stars += '*';
  parameter.name = row.word("a parameter's name");
  while (row.accept("[")) parameter.brackets += '[' + row.until(']') + ']';
  return parameter;
}

Level read_level(Reader& row) {
  const std::string level = row.word("a level");
  if (level == "yes") return Level::engine;
  if (level == "stub") return Level::stub;
  if (level == "both") return Level::both;
  if (level == "no") return Level::missing;
  row.reject(fmt::format("unknown level '{}': use yes, stub, both or no", level));
}

const Function* find(const Table& table, const std::string& name) {
  const auto found = std::ranges::find(table, name, &Function::name);
  return found == table.end() ? nullptr : &*found;
}

void read_alias(Reader& row, const Table& table, Function& function) {
  row.expect("=");
  const std::string name = row.word("a function's name");
  const Function* other = find(table, name);
  if (other == nullptr) row.reject(fmt::format("no earlier row is named {}", name));
  if (other->level != function.level || other->parameters.size() != function.parameters.size()) {
    row.reject(fmt::format("{} must have the level and parameters of {}", function.name, name));
  }
  function.handler = other->handler;
  function.alias = true;
}

Function read_function(Reader& row, const Table& table) {
  Function function;
  function.level = read_level(row);
  function.extension = row.accept("VMPI_");
  function.name = row.word("a function's name");
  function.handler = lower(function.name);
  row.expect("(");
  while (!row.accept(")")) {
    if (!function.parameters.empty()) row.expect(",");
    function.parameters.push_back(read_parameter(row));
  }
  if (row.accept("->")) function.result = c_type(row, row.word("the result's type"));
  while (!row.at_end()) {
    if (row.accept("\"")) {
      function.caveat = row.until('"');
    } else if (const std::string flag = row.word("a flag"); flag == "fast") {
      function.fast = true;
    } else if (flag == "anytime") {
      function.anytime = true;
    } else if (flag == "as") {
      read_alias(row, table, function);
    } else {
      row.reject(fmt::format("unknown flag '{}'", flag));
    }
  }
  if (function.level == Level::missing && !function.result.empty()) {
    row.reject(fmt::format("{} returns no error code, so it must be implemented", function.name));
  }
  return function;
}

void add(const Reader& row, Table& table, const Function& function) {
  if (find(table, function.name) != nullptr) {
    row.reject(fmt::format("{} is in the table already", function.name));
  }
  table.push_back(function);
}

void add_with_twin(const Reader& row, Table& table, Function function) {
  add(row, table, function);
  for (Parameter& parameter : function.parameters) {
    if (parameter.large_type.empty()) continue;
    parameter.type = parameter.large_type;
    function.twin = true;
  }
  function.name += "_c";
  if (function.twin) add(row, table, function);
}

/// Removes and returns the first line and the indented lines that follow it.
std::string_view take_row(std::string_view& text) {
  std::size_t end = 0;
  do {
    end = std::min(text.find('\n', end), text.size() - 1) + 1;
  } while (end < text.size() && text[end] == ' ');
  const std::string_view row = text.substr(0, end);
  text.remove_prefix(end);
  return row;
}

}  // namespace

Table parse(std::string_view text) {
  Table table;
  std::string chapter;
  for (int line = 1; !text.empty();) {
    const std::string_view lines = take_row(text);
    Reader row(lines, line);
    line += static_cast<int>(std::ranges::count(lines, '\n'));
    if (row.at_end() || row.accept("#")) continue;
    if (row.accept("[")) {
      chapter = row.until(']');
      continue;
    }
    if (chapter.empty()) row.reject("a row must follow a [chapter]");
    Function function = read_function(row, table);
    function.chapter = chapter;
    add_with_twin(row, table, function);
  }
  return table;
}

std::string lower(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

}  // namespace vmpi::table
