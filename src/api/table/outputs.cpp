#include "api/table/outputs.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vmpi::table {
namespace {

constexpr const char* notice = "Generated from src/api/table/functions.txt: do not edit.";

/// Arrays are declared as pointers, or GCC would warn of MPI_STATUSES_IGNORE and MPI_UNWEIGHTED.
std::string c_declaration(const Parameter& parameter) {
  if (parameter.name.empty()) return parameter.type;
  const bool vector = parameter.brackets == "[]";
  return fmt::format("{}{}{}{} {}{}", parameter.constant ? "const " : "", parameter.type,
                     parameter.stars, vector ? "*" : "", parameter.name,
                     vector ? "" : parameter.brackets);
}

std::string handler_declaration(const Parameter& parameter) {
  if (parameter.large_type.empty()) return c_declaration(parameter);
  if (parameter.by_value()) return "MPI_Count " + parameter.name;
  return (parameter.constant ? "Counts " : "CountOut ") + parameter.name;
}

std::string argument(const Parameter& parameter) { return parameter.name; }

/// The parameters, spelled by `spell` and separated by commas. `call` goes first if the function
/// returns an error code; the others cannot fail or wait.
std::string list(const Function& function, std::string (*spell)(const Parameter&),
                 const char* call = "") {
  std::string text = function.result.empty() ? call : "";
  for (const Parameter& parameter : function.parameters) {
    const std::string item = spell(parameter);
    if (!item.empty()) text += (text.empty() ? "" : ", ") + item;
  }
  return text;
}

std::string c_parameters(const Function& function, const char* call = "") {
  const std::string text = list(function, c_declaration, call);
  return text.empty() ? "void" : text;
}

std::string c_signature(const Function& function, const char* prefix) {
  return fmt::format("{} {}{}({})", function.result_type(), prefix, function.c_name(),
                     c_parameters(function));
}

/// Its name in `enum vmpi_function`, where an extension's own would clash with the function.
std::string enumerator(const Function& function) {
  return (function.extension ? "VMPI_EXTENSION_" : "VMPI_") + function.name;
}

/// An expression for the communicator whose error handler applies. A window's handle passes for
/// one.
std::string error_object(const Function& function) {
  for (const Parameter& parameter : function.parameters) {
    if (parameter.type != "MPI_Comm" && parameter.type != "MPI_Win") continue;
    const char* cast = parameter.type == "MPI_Win" ? "(MPI_Comm)" : "";
    if (parameter.by_value()) return cast + parameter.name;
    if (parameter.inout) return fmt::format("{0} ? {1}*{0} : MPI_COMM_SELF", parameter.name, cast);
  }
  return "MPI_COMM_SELF";
}

std::string stub_body(const Function& function) {
  if (function.level == Level::stub || function.level == Level::both) {
    return fmt::format("return {}({});", function.handler, list(function, argument));
  }
  if (function.level == Level::missing) {
    // The tool interface has no error handlers: a tool that is turned down lets the program run.
    if (function.name == "T_init_thread") return "return MPI_T_ERR_CANNOT_INIT;";
    if (function.name.starts_with("T_")) return "return MPI_T_ERR_NOT_INITIALIZED;";
    return fmt::format("return unimplemented({}, {});", enumerator(function),
                       error_object(function));
  }
  if (!function.result.empty()) {
    return fmt::format("return gate()->entries->{}({});", function.name, list(function, argument));
  }
  return fmt::format("struct vmpi_call call; return finish(&call, enter(&call)->{}({}));",
                     function.name, list(function, argument, "&call"));
}

std::string thunk_body(const Function& function) {
  std::string call =
      fmt::format("return api::{}({});", function.handler, list(function, argument, "call"));
  if (!function.result.empty()) return call;
  return fmt::format(
      "return {}<Traits{{.fast = {}, .anytime = {}}}>(raw_call, Function::{}, {},\n"
      "      [&](Call& call) {{ {} }});",
      function.fast && !function.twin ? "dispatch" : "shared_dispatch", function.fast,
      function.anytime, lower(function.name), error_object(function), call);
}

/// The names of the chapter's implemented or missing functions, wrapped as a Markdown paragraph.
std::string paragraph(const Table& table, const std::string& chapter, bool implemented) {
  constexpr std::size_t width = 100;
  std::string text;
  std::string line = implemented ? "**Implemented:**" : "**Not implemented:**";
  bool any = false;
  for (const Function& function : table) {
    if (function.chapter != chapter || (function.level != Level::missing) != implemented) continue;
    if (function.twin) continue;
    const bool has_twin = std::ranges::any_of(
        function.parameters, [](const Parameter& each) { return !each.large_type.empty(); });
    const std::string item = fmt::format("`{}{}`", function.c_name(), has_twin ? "[_c]" : "");
    if (any) line += ',';
    if (line.size() + item.size() + 2 > width) {
      text += line + '\n';
      line = item;
    } else {
      line += ' ' + item;
    }
    any = true;
  }
  return any ? '\n' + text + line + ".\n" : "";
}

std::string caveats(const Table& table, const std::string& chapter) {
  std::string text;
  for (const Function& function : table) {
    if (function.chapter != chapter || function.twin || function.caveat.empty()) continue;
    text += fmt::format("- `{}`: {}\n", function.c_name(), function.caveat);
  }
  return text.empty() ? "" : '\n' + text;
}

std::vector<std::string> chapters(const Table& table) {
  std::vector<std::string> titles;
  for (const Function& function : table) {
    if (titles.empty() || titles.back() != function.chapter) titles.push_back(function.chapter);
  }
  return titles;
}

}  // namespace

std::string prototypes(const Table& table) {
  std::string text;
  for (const std::string& chapter : chapters(table)) {
    std::string lines;
    for (const Function& function : table) {
      if (function.chapter != chapter || function.extension) continue;
      lines += c_signature(function, "") + ";\n" + c_signature(function, "P") + ";\n";
    }
    if (!lines.empty()) text += fmt::format("\n/* {} */\n{}", chapter, lines);
  }
  return text;
}

std::string entries_header(const Table& table) {
  std::string numbers;
  std::string members;
  for (const Function& function : table) {
    numbers += fmt::format("  {},\n", enumerator(function));
    if (!function.has_entry()) continue;
    members += fmt::format("  {} (*{})({});\n", function.result_type(), function.name,
                           c_parameters(function, "struct vmpi_call* call"));
  }
  return fmt::format(R"(/* {} */
#ifndef VMPI_API_ENTRIES_H
#define VMPI_API_ENTRIES_H

#include <vmpi.h>

#include "api/gate.h"

/* In the order of vmpi::api::Function. */
enum vmpi_function {{
{}}};

struct vmpi_entries {{
  int (*park)(struct vmpi_call* call);
  int (*unimplemented)(struct vmpi_call* call, enum vmpi_function function, MPI_Comm comm);
  /* Raises an error that one of the stub's own functions has found. */
  int (*raise)(struct vmpi_call* call, enum vmpi_function function, int code, const char* message);
{}}};

#endif
)",
                     notice, numbers, members);
}

std::string stub_functions(const Table& table) {
  std::string text = fmt::format("/* {} */\n", notice);
  for (const Function& function : table) {
    text += fmt::format("\nEXPORT {} {{\n  {}\n}}\nWEAK_ALIAS({});\n", c_signature(function, "P"),
                        stub_body(function), function.c_name());
  }
  return text;
}

std::string handlers_header(const Table& table) {
  std::string names;
  std::string handlers;
  for (const Function& function : table) {
    names += fmt::format("  {},\n", lower(function.name));
    if (!function.has_entry() || function.twin || function.alias) continue;
    handlers += fmt::format("{} {}({});\n", function.result_type(), function.handler,
                            list(function, handler_declaration, "Call& call"));
  }
  return fmt::format(R"(// {}
#pragma once

#include <vmpi.h>

#include <cstdint>

#include "api/counts.hpp"
#include "api/gate.h"

namespace vmpi::api {{

class Call;

enum class Function : std::uint16_t {{
{}}};

/// Such as "MPI_Comm_rank".
const char* function_name(Function function);

const vmpi_entries& entries();

{}
}}  // namespace vmpi::api
)",
                     notice, names, handlers);
}

std::string thunks(const Table& table) {
  std::string names;
  std::string definitions;
  std::string members;
  for (const Function& function : table) {
    names += fmt::format("    \"{}\",\n", function.c_name());
    if (!function.has_entry()) continue;
    definitions +=
        fmt::format("{} {}({}) {{\n  {}\n}}\n\n", function.result_type(), function.name,
                    list(function, c_declaration, "vmpi_call* raw_call"), thunk_body(function));
    members += fmt::format("    .{0} = thunk::{0},\n", function.name);
  }
  return fmt::format(R"(// {}
#include "api/entries.h"
#include "api/handlers.hpp"
#include "api/shared_dispatch.hpp"
#include "support/error.hpp"

namespace vmpi::api {{
namespace {{
namespace thunk {{

int unimplemented(vmpi_call* raw_call, vmpi_function function, MPI_Comm comm) {{
  return api::unimplemented(raw_call, static_cast<Function>(function), comm);
}}

int raise(vmpi_call* raw_call, vmpi_function function, int code, const char* message) {{
  return dispatch<Traits{{.fast = false, .anytime = true}}>(raw_call, static_cast<Function>(function),
      MPI_COMM_SELF, [&](Call&) -> int {{ fail(code, "{{}}", message); }});
}}

{}}}  // namespace thunk

constexpr const char* names[] = {{
{}}};

constexpr vmpi_entries all_entries = {{
    .park = park,
    .unimplemented = thunk::unimplemented,
    .raise = thunk::raise,
{}}};

}}  // namespace

const char* function_name(Function function) {{ return names[static_cast<int>(function)]; }}

const vmpi_entries& entries() {{ return all_entries; }}

}}  // namespace vmpi::api
)",
                     notice, definitions, names, members);
}

std::string support_page(const Table& table) {
  std::string summary;
  std::string sections;
  for (const std::string& chapter : chapters(table)) {
    const auto implemented = std::ranges::count_if(table, [&](const Function& function) {
      return function.chapter == chapter && function.level != Level::missing;
    });
    summary += fmt::format("| {} | {} of {} |\n", chapter, implemented,
                           std::ranges::count(table, chapter, &Function::chapter));
    sections += fmt::format("\n## {}\n{}{}{}", chapter, paragraph(table, chapter, true),
                            paragraph(table, chapter, false), caveats(table, chapter));
  }
  return fmt::format(R"(<!-- {} Build the target update_mpi_support instead. -->
# MPI support

vmpi has the binary interface of MPI 5.0, and every function of that standard links, as `MPI_` and
as `PMPI_`. One that is not implemented calls the error handler with a message that names it. `[_c]`
marks a function with a large-count twin, which the table counts separately.

| Chapter | Functions implemented |
|---|---|
{}{})",
                     notice, summary, sections);
}

}  // namespace vmpi::table
