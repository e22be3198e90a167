#include "format/convert/import/vocabulary.h"

#include <algorithm>
#include <utility>

#include "support/text/formatted.h"

namespace kerf::convert {
namespace {

// Where a value has several words, the first is the one written.
constexpr std::pair<std::string_view, Direction> kDirections[] = {
    {"HtoD", Direction::host_to_device},
    {"DtoH", Direction::device_to_host},
    {"DtoD", Direction::device_to_device},
    {"HtoH", Direction::host_to_host},
    {"PtoP", Direction::peer},
    {"HtoA", Direction::host_to_device},
    {"AtoH", Direction::device_to_host},
    {"AtoA", Direction::device_to_device},
    {"AtoD", Direction::device_to_device},
    {"DtoA", Direction::device_to_device},
    {"CopyHostToDevice", Direction::host_to_device},  // these four are ROCm's
    {"CopyDeviceToHost", Direction::device_to_host},
    {"CopyDeviceToDevice", Direction::device_to_device},
    {"CopyHostToHost", Direction::host_to_host},
};
constexpr std::pair<std::string_view, MemoryKind> kMemoryKinds[] = {
    {"Pageable", MemoryKind::pageable},      {"Pinned", MemoryKind::pinned},
    {"Device", MemoryKind::device},          {"Array", MemoryKind::array},
    {"Managed", MemoryKind::managed},        {"Device Static", MemoryKind::device},
    {"Managed Static", MemoryKind::managed},
};
constexpr std::pair<std::string_view, SyncKind> kSyncKinds[] = {
    {"Event Sync", SyncKind::event},
    {"Stream Wait Event", SyncKind::stream_waits_for_event},
    {"Stream Sync", SyncKind::stream},
    {"Context Sync", SyncKind::context},
};
constexpr std::pair<std::string_view, OverheadKind> kOverheadKinds[] = {
    {"Driver Compiler", OverheadKind::jit_compilation},
    {"Lazy Function Loading", OverheadKind::lazy_loading},
    {"Runtime Triggered Module Loading", OverheadKind::module_loading},
    {"Command Buffer Full", OverheadKind::command_buffer_full},
    {"Activity Buffer Request", OverheadKind::profiler_buffer_request},
    {"Buffer Flush", OverheadKind::profiler_flush},
    {"Instrumentation", OverheadKind::profiler_instrumentation},
    {"Resource", OverheadKind::profiler_resource},
};

template <class Enum, size_t N>
Enum meaning(const std::pair<std::string_view, Enum> (&words)[N], std::string_view word) {
  for (const auto& [text, value] : words) {
    if (std::ranges::equal(text, word, [](char a, char b) { return (a | 0x20) == (b | 0x20); })) return value;
  }
  return Enum::unknown;
}

template <class Enum, size_t N>
std::string_view word_for(const std::pair<std::string_view, Enum> (&words)[N], Enum wanted) {
  for (const auto& [text, value] : words) {
    if (value == wanted) return text;
  }
  return "Unknown";
}

std::string_view in_parentheses(std::string_view name) {
  const size_t open = name.find('(');
  return open == std::string_view::npos ? "" : name.substr(open + 1, name.find(')', open) - open - 1);
}

}  // namespace

CopySite parse_copy_name(std::string_view name) {
  CopySite site{.direction = meaning(kDirections, name)};
  if (const size_t to = name.find("to", 1); to != std::string_view::npos && site.direction == Direction::unknown) {
    site.direction = meaning(kDirections, name.substr(to - 1, 4));
  }
  const std::string_view kinds = in_parentheses(name);
  if (const size_t arrow = kinds.find(" -> "); arrow != std::string_view::npos) {
    site.source = parse_memory_kind(kinds.substr(0, arrow));
    site.destination = parse_memory_kind(kinds.substr(arrow + 4));
  }
  return site;
}

std::string copy_name(const CopySite& site) {
  return formatted("Memcpy {} ({} -> {})", word_for(kDirections, site.direction), word_for(kMemoryKinds, site.source),
                   word_for(kMemoryKinds, site.destination));
}

MemoryKind parse_memset_name(std::string_view name) { return parse_memory_kind(in_parentheses(name)); }
std::string memset_name(const MemsetSite& site) {
  return formatted("Memset ({})", word_for(kMemoryKinds, site.memory));
}
MemoryKind parse_memory_kind(std::string_view name) { return meaning(kMemoryKinds, name); }
SyncKind parse_sync_name(std::string_view name) { return meaning(kSyncKinds, name); }
std::string_view sync_name(SyncKind kind) { return word_for(kSyncKinds, kind); }

OverheadKind parse_overhead_name(std::string_view name) {
  for (const auto& [text, kind] : kOverheadKinds) {
    if (name == text || name == to_string(kind)) return kind;
  }
  return OverheadKind::unknown;
}

}  // namespace kerf::convert
