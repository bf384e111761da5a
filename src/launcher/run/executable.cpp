#include "launcher/run/executable.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <gelf.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string_view>

#include "launcher/status.hpp"

namespace vmpi::launcher {
namespace {

/// Appends the folders of a list like PATH, in which an empty entry is the working directory.
void append_folders(std::string_view list, std::vector<std::string>& folders) {
  for (std::size_t start = 0; !list.empty() && start <= list.size();) {
    const std::string_view folder = list.substr(start, list.find(':', start) - start);
    folders.emplace_back(folder.empty() ? "." : folder);
    start += folder.size() + 1;
  }
}

std::string_view variable(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

/// Zero if the file can be run, or else an errno.
int why_not_runnable(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return EISDIR;
  return access(path.c_str(), X_OK) == 0 ? 0 : errno;
}

std::string_view string_at(Elf* elf, const GElf_Shdr& section, std::size_t offset) {
  const char* text = elf_strptr(elf, section.sh_link, offset);
  return text != nullptr ? text : "";
}

void read_dynamic(Elf* elf, const GElf_Shdr& section, Elf_Data* data, Linkage& linkage) {
  std::string_view rpath;
  std::optional<std::string_view> runpath;
  GElf_Dyn entry;
  for (int i = 0; gelf_getdyn(data, i, &entry) != nullptr && entry.d_tag != DT_NULL; ++i) {
    const auto text = [&] { return string_at(elf, section, entry.d_un.d_val); };
    if (entry.d_tag == DT_NEEDED) linkage.needed.emplace_back(text());
    if (entry.d_tag == DT_RPATH) rpath = text();
    if (entry.d_tag == DT_RUNPATH) runpath = text();
  }
  // The order of ld.so(8).
  if (!runpath) append_folders(rpath, linkage.search_path);
  append_folders(variable("LD_LIBRARY_PATH", ""), linkage.search_path);
  append_folders(runpath.value_or(""), linkage.search_path);
}

/// These sanitizers lay claim to most of the address space. UBSan does not, and runs in an image.
bool names_sanitizer(Elf* elf, const GElf_Shdr& section, Elf_Data* symbols) {
  constexpr std::array<std::string_view, 5> entries{"__asan_init", "__hwasan_init", "__lsan_init",
                                                    "__msan_init", "__tsan_init"};
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(symbols, i, &symbol) != nullptr; ++i) {
    if (std::ranges::count(entries, string_at(elf, section, symbol.st_name)) != 0) return true;
  }
  return false;
}

void expand_origin(std::string& folder, const std::string& program) {
  for (const std::string_view token : {"$ORIGIN", "${ORIGIN}"}) {
    if (folder.starts_with(token)) {
      folder.replace(0, token.size(), std::filesystem::canonical(program).parent_path());
    }
  }
}

}  // namespace

std::vector<std::string> find_in_path(const std::string& name) {
  std::vector<std::string> paths;
  append_folders(variable("PATH", "/usr/bin:/bin"), paths);
  for (std::string& path : paths) path += '/' + name;
  std::erase_if(paths, [](const std::string& path) { return why_not_runnable(path) != 0; });
  return paths;
}

std::string find_program(const std::string& name) {
  std::string path = name;
  if (name.find('/') == std::string::npos) {
    const std::vector<std::string> found = find_in_path(name);
    // Job scripts written for other launchers count on the working directory coming last.
    path = found.empty() ? "./" + name : found.front();
  }
  const int error = name.empty() ? ENOENT : why_not_runnable(path);
  if (error == 0) return path;
  throw Refusal(error == ENOENT ? status::not_found : status::not_executable,
                fmt::format("cannot run {}: {}", name, describe_errno(error)));
}

Linkage read_linkage(const std::string& path) {
  Linkage linkage;
  elf_version(EV_CURRENT);
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return linkage;
  Elf* elf = elf_begin(file, ELF_C_READ_MMAP, nullptr);
  for (Elf_Scn* next = nullptr; (next = elf_nextscn(elf, next)) != nullptr;) {
    GElf_Shdr section;
    if (gelf_getshdr(next, &section) == nullptr) break;
    if (section.sh_type == SHT_DYNAMIC) {
      read_dynamic(elf, section, elf_getdata(next, nullptr), linkage);
    } else if (section.sh_type == SHT_DYNSYM) {
      linkage.sanitized = names_sanitizer(elf, section, elf_getdata(next, nullptr));
    }
  }
  elf_end(elf);
  close(file);
  for (std::string& folder : linkage.search_path) expand_origin(folder, path);
  return linkage;
}

}  // namespace vmpi::launcher
