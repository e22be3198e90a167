// Any site's members as users see them, for outputs that have no layout of their own for its kind.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "format/model/report.h"

namespace kerf {

struct SiteValue {
  std::string key;
  std::variant<Maybe<uint64_t>, std::string_view> value;  // which of the two depends on the key alone
};

// A thread or a stream is its number, a device its ordinal, and a Dim3 three values. The recording is left out.
template <class Site>
std::vector<SiteValue> site_values(const Report& report, const Site& site) {
  using Number = Maybe<uint64_t>;
  std::vector<SiteValue> values;
  std::string_view keys = Site::kMemberNames;
  for_each_member(site, [&]<class T>(const T& member) {
    const std::string key(keys.substr(0, keys.find(',')));
    keys = keys.substr(keys.size() > key.size() ? key.size() + 2 : key.size());
    if constexpr (NamedEnum<T>) {
      values.push_back({key, to_string(member)});
    } else if constexpr (std::is_same_v<T, StringId>) {
      values.push_back({key, report.strings[member]});
    } else if constexpr (std::is_same_v<T, ThreadId>) {
      values.push_back({key, member.valid() ? report.threads[member].number : Number()});
    } else if constexpr (std::is_same_v<T, StreamId>) {
      values.push_back({key, member.valid() ? report.streams[member].number : Number()});
    } else if constexpr (std::is_same_v<T, DeviceId>) {
      values.push_back({key, member.valid() ? report.devices[member].ordinal : Number()});
    } else if constexpr (std::is_same_v<T, FrameId>) {
      values.push_back({key, member.valid() ? member.index : Number()});
    } else if constexpr (std::is_same_v<T, Dim3>) {
      for (const auto& [axis, size] : {std::pair("_x", member.x), {"_y", member.y}, {"_z", member.z}}) {
        values.push_back({key + axis, member.known() ? size : Number()});
      }
    } else if constexpr (requires { member.has_value(); }) {
      values.push_back({key, member ? *member : Number()});
    } else if constexpr (!std::is_same_v<T, RecordingId>) {
      values.push_back({key, Number(member)});
    }
  });
  return values;
}

// A name for the site's events: its own name, else that of its innermost frame or its `kind`, else that of its kind of
// event.
template <class Site>
std::string_view site_label(const Report& report, const Site& site) {
  if constexpr (requires { site.name; }) {
    return report.strings[site.name];
  } else if constexpr (requires { site.stack; }) {
    return site.stack.valid() ? report.strings[report.frames[site.stack].function] : Site::kEventName;
  } else if constexpr (requires { site.kind; }) {
    return to_string(site.kind);
  } else {
    return Site::kEventName;
  }
}

}  // namespace kerf
