#include "analyze/export/event_tables.h"

#include <future>
#include <map>

#include "format/convert/export/event_facts.h"
#include "format/convert/export/exporter.h"
#include "support/in_background.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

using convert::EventFacts;
using convert::EventTimes;

constexpr size_t kRowsWorthThreads = 500'000;

template <class Site>
std::string name_of() {
  return std::string(Site::kEventName) + "_events";
}

// Columns whose value follows from an event's site. They are described first, so that two threads can share the work.
class Columns {
 public:
  explicit Columns(const EventRows& rows) : rows_(rows) {}

  void add(std::function<ArrowColumn()> make) { makers_.push_back(std::move(make)); }

  // `get` gives a Maybe for a site's index. A number that does not fit T is null.
  template <class T, class Get>
  void add_numbers(const char* name, size_t sites, const Get& get) {
    std::vector<std::optional<T>> by_site(sites);
    for (size_t i = 0; i < sites; ++i) {
      if (const auto value = get(i); value && std::in_range<T>(*value)) by_site[i] = static_cast<T>(*value);
    }
    add([this, name, by_site] { return gather(name, by_site); });
  }

  // As a dictionary, since names repeat.
  template <class Get>
  void add_texts(const char* name, size_t sites, const Get& get) {
    std::map<std::string, int32_t> positions;
    std::vector<DataValue> texts;
    std::vector<std::optional<int32_t>> by_site(sites);
    for (size_t i = 0; i < sites; ++i) {
      const auto [entry, added] = positions.try_emplace(valid_utf8(get(i)), static_cast<int32_t>(texts.size()));
      if (added) texts.emplace_back(entry->first);
      by_site[i] = entry->second;
    }
    add([this, name, by_site, dictionary = std::make_shared<ArrowColumn>(arrow_texts("", texts))] {
      ArrowColumn column = gather(name, by_site);
      column.dictionary = dictionary;
      return column;
    });
  }

  ArrowColumn finish() const {
    ArrowColumn table = {.length = rows_.size()};
    table.children.resize(makers_.size());
    const auto make_every_other = [&](size_t first) {
      for (size_t i = first; i < makers_.size(); i += 2)
        table.children[i] = std::make_shared<ArrowColumn>(makers_[i]());
    };
    auto odd = in_background(rows_.size() >= kRowsWorthThreads, [&] { make_every_other(1); });
    make_every_other(0);
    odd.get();
    return table;
  }

 private:
  template <class T>
  ArrowColumn gather(const char* name, const std::vector<std::optional<T>>& by_site) const {
    return arrow_numbers(name, rows_.size(), [&](size_t row) { return by_site[rows_.site_index(row)]; });
  }

  const EventRows& rows_;
  std::vector<std::function<ArrowColumn()>> makers_;
};

void add_launch_columns(Columns& columns, const Table<KernelSite>& sites) {
  const auto add = [&](const char* name, const std::function<Maybe<uint32_t>(const KernelSite&)>& get) {
    columns.add_numbers<int32_t>(name, sites.size(), [&](size_t i) { return get(sites[Id<KernelSite>(i)]); });
  };
  const auto add_extent = [&](const char* name, Dim3 KernelSite::* size, uint32_t Dim3::* axis) {
    add(name, [=](const KernelSite& site) { return (site.*size).known() ? site.*size.*axis : Maybe<uint32_t>(); });
  };
  add_extent("grid_x", &KernelSite::grid, &Dim3::x);
  add_extent("grid_y", &KernelSite::grid, &Dim3::y);
  add_extent("grid_z", &KernelSite::grid, &Dim3::z);
  add_extent("block_x", &KernelSite::block, &Dim3::x);
  add_extent("block_y", &KernelSite::block, &Dim3::y);
  add_extent("block_z", &KernelSite::block, &Dim3::z);
  add("registers", &KernelSite::registers);
  add("static_shared_bytes", &KernelSite::static_shared_bytes);
  add("dynamic_shared_bytes", &KernelSite::dynamic_shared_bytes);
}

struct KindOfEvent {
  bool has_stream = false;
  bool has_device = false;
  bool has_thread = false;
  bool has_bytes = false;
};

void add_facts(Columns& columns, const std::vector<EventFacts>& facts, KindOfEvent kind) {
  const size_t count = facts.size();
  columns.add_texts("name", count, [&](size_t i) { return facts[i].name; });
  columns.add_texts("detail", count, [&](size_t i) { return facts[i].detail; });
  columns.add_numbers<int32_t>("recording", count, [&](size_t i) { return Maybe(facts[i].recording.index); });
  columns.add_numbers<int32_t>("pid", count, [&](size_t i) { return facts[i].pid; });
  columns.add_numbers<int32_t>("rank", count, [&](size_t i) { return facts[i].rank; });
  if (kind.has_device) columns.add_numbers<int32_t>("device", count, [&](size_t i) { return facts[i].device; });
  if (kind.has_stream) columns.add_numbers<uint64_t>("stream", count, [&](size_t i) { return facts[i].stream; });
  if (kind.has_thread) columns.add_numbers<uint64_t>("thread", count, [&](size_t i) { return facts[i].thread; });
  if (kind.has_bytes) columns.add_numbers<int64_t>("bytes", count, [&](size_t i) { return facts[i].bytes; });
}

template <class Site>
ArrowColumn arrow_events(const Report& report, const EventTable<Site>& table, int64_t origin_ns) {
  std::vector<EventFacts> facts;
  std::vector<EventTimes> known;  // which of its times a site's events have
  for (const Site& site : table.sites) {
    facts.push_back(convert::facts_of(report, site));
    known.push_back(convert::event_times(report, site, Event<Site>(), 0));
  }
  const auto only_if = [](bool is_known, int64_t value) { return is_known ? std::optional(value) : std::nullopt; };
  Columns columns(table);
  columns.add([&] {
    return arrow_numbers("start_ns", table.size(), [&](size_t i) {
      return only_if(known[table.site_index(i)].start_ns.has_value(), table.start_ns(i) - origin_ns);
    });
  });
  columns.add([&] {
    return arrow_numbers("duration_ns", table.size(), [&](size_t i) {
      return only_if(known[table.site_index(i)].duration_ns.has_value(), table.duration_ns(i));
    });
  });
  columns.add([&] {
    return arrow_numbers("correlation", table.size(),
                         [&](size_t i) { return only_if(table.correlation(i) != 0, table.correlation(i)); });
  });
  constexpr bool kHasStream = requires { &Site::stream; };
  add_facts(columns, facts,
            {kHasStream, kHasStream || requires { &Site::device; }, requires { &Site::thread; },
             requires { &Site::bytes; } || requires { &Site::amount; }});
  if constexpr (std::is_same_v<Site, KernelSite>) add_launch_columns(columns, table.sites);
  return columns.finish();
}

}  // namespace

std::vector<std::string> event_table_names() {
  std::vector<std::string> names;
  const Report none;
  for_each_event_table(none, [&]<class Site>(const EventTable<Site>& /*table*/) { names.push_back(name_of<Site>()); });
  return names;
}

ArrowColumn event_table(const Report& report, std::string_view name, int64_t origin_ns) {
  ArrowColumn found;
  for_each_event_table(report, [&]<class Site>(const EventTable<Site>& table) {
    if (name == name_of<Site>()) found = arrow_events(report, table, origin_ns);
  });
  return found;
}

}  // namespace kerf
