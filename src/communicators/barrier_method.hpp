#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace vmpi {

/// How the processes of a communicator join each other in a barrier. It is the same in all.
enum class BarrierMethod : std::uint8_t { messages, writes, central };

/// By measurement: see docs/barriers.md.
inline constexpr BarrierMethod default_barrier_method = BarrierMethod::messages;

inline constexpr std::array barrier_method_names{"messages", "writes", "central"};
inline constexpr const char* barrier_method_choices = "messages, writes or central";

constexpr const char* name_of(BarrierMethod method) {
  return barrier_method_names[static_cast<std::size_t>(method)];
}

constexpr std::optional<BarrierMethod> find_barrier_method(std::string_view name) {
  for (std::size_t index = 0; index < barrier_method_names.size(); ++index) {
    if (name == barrier_method_names[index]) return static_cast<BarrierMethod>(index);
  }
  return std::nullopt;
}

}  // namespace vmpi
