#include "format/convert/nsys/import.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "format/convert/nsys/session.h"
#include "support/text/formatted.h"

namespace kerf::convert {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// By the numbers that exports list in their ENUM_ tables.
constexpr Direction kDirections[] = {
    Direction::unknown,
    Direction::host_to_device,
    Direction::device_to_host,
    Direction::host_to_device,
    Direction::device_to_host,
    Direction::device_to_device,
    Direction::device_to_device,
    Direction::device_to_device,
    Direction::device_to_device,
    Direction::host_to_host,
    Direction::peer,
};
constexpr int64_t kFirstMigration = std::size(kDirections);
constexpr MigrationKind kMigrations[] = {MigrationKind::host_to_device, MigrationKind::device_to_host,
                                         MigrationKind::peer};
constexpr MemoryKind kMemoryKinds[] = {MemoryKind::pageable, MemoryKind::pinned, MemoryKind::device, MemoryKind::array,
                                       MemoryKind::managed,  MemoryKind::device, MemoryKind::managed};
constexpr std::pair<int64_t, RangeKind> kRangeKinds[] = {
    {59, RangeKind::push_pop},  {60, RangeKind::start_end}, {34, RangeKind::mark},      {35, RangeKind::push_pop},
    {37, RangeKind::start_end}, {70, RangeKind::push_pop},  {71, RangeKind::start_end}, {65, RangeKind::mark},
};
constexpr int64_t kNvtxThreadName = 39;
constexpr int64_t kNvtxDomainCreate = 75;
constexpr int64_t kNvtxDomainDestroy = 76;
constexpr int64_t kFirstCooperativeLaunch = 2;
constexpr int64_t kWarningLevel = 2;
constexpr int64_t kErrorLevel = 3;

template <class Enum, size_t N>
Enum numbered(const Enum (&values)[N], std::optional<int64_t> number) {
  return number >= 0 && *number < static_cast<int64_t>(N) ? values[*number] : Enum::unknown;
}

// PyTorch's emit_nvtx() makes each operator's label unique: "aten::mm, seq = 3, op_id = 41".
std::pair<std::string_view, RangeKind> without_serial_numbers(std::string_view label, RangeKind kind) {
  const size_t sequence = label.find(", seq = ");
  const size_t end = std::min(sequence, label.find(", op_id = "));
  if (end == kNowhere || kind != RangeKind::push_pop) return {label, kind};
  label = label.substr(0, end);
  return {label, sequence != kNowhere || label.find("::") != kNowhere ? RangeKind::operation : kind};
}

class NsysImport {
 public:
  NsysImport(Source& source, ReportBuilder& builder)
      : source_(source), builder_(builder), tables_(source), session_(tables_, source.fingerprint(), builder) {}

  void run() {
    // Recordings come in order of process id, which is mostly that of their ranks.
    for (const int64_t id : tables_.distinct("CUPTI_ACTIVITY_KIND_KERNEL", "globalPid")) session_.recording(id);
    const auto read = [this](const char* table, void (NsysImport::*take)(const NsysRow&)) {
      tables_.for_each_row(table, [&](const NsysRow& row) { (this->*take)(row); });
    };
    read("CUPTI_ACTIVITY_KIND_KERNEL", &NsysImport::take_kernel);
    read("CUPTI_ACTIVITY_KIND_MEMCPY", &NsysImport::take_copy);
    read("CUPTI_ACTIVITY_KIND_MEMSET", &NsysImport::take_memset);
    read("CUPTI_ACTIVITY_KIND_RUNTIME", &NsysImport::take_call);
    read("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", &NsysImport::take_sync);
    read("NVTX_EVENTS", &NsysImport::take_nvtx_name);
    read("NVTX_EVENTS", &NsysImport::take_range);
    finish();
  }

 private:
  struct OpenRange {
    int64_t global_id;
    int64_t start_ns;
    RangeSite site;
  };

  static int64_t process(const NsysRow& row) { return row.integer("globalPid").value_or(0); }

  template <class Site>
  void add(int64_t global_id, Site site, std::optional<int64_t> start_ns, std::optional<int64_t> end_ns,
           std::optional<int64_t> correlation) {
    const bool timed = start_ns && end_ns && plausible_times(*start_ns, 0) && plausible_times(*end_ns, 0) &&
                       plausible_times(*start_ns, *end_ns - *start_ns);
    if (timed) {
      last_start_ns_ = *start_ns;
      latest_ns_ = std::max(latest_ns_, *end_ns);
    } else if constexpr (requires { site.timing; }) {
      site.timing = Timing::untimed;
    } else {
      return void(++untimed_);
    }
    untimed_ += !timed;
    session_.recording(global_id).add(site, last_start_ns_, timed ? *end_ns - *start_ns : 0,
                                      static_cast<uint32_t>(correlation.value_or(0)));
  }

  template <class Site>
  void add(int64_t global_id, const Site& site, const NsysRow& row) {
    add(global_id, site, row.integer("start"), row.integer("end"), row.integer("correlationId"));
  }

  // A wait's row may give device 0 whatever its context, whose device is then known from its work.
  StreamId stream(const NsysRow& row, bool of_work = true) {
    const uint32_t context = row.maybe("contextId").value_or(0);
    DeviceId& device = context_devices_[{process(row), context}];
    if (of_work || !device.valid()) device = session_.device(process(row), row.maybe("deviceId").value_or(0));
    return builder_.stream(
        {session_.recording(process(row)).id(), device, context, row.maybe<uint64_t>("streamId").value_or(0)});
  }

  // Where only the node is given, its high half numbers the graph.
  uint32_t graph(const NsysRow& row) {
    const uint64_t node = row.maybe<uint64_t>("graphNodeId").value_or(0);
    saw_graph_node_ |= node != 0;
    return row.maybe("graphId").value_or(node == 0 ? 0 : std::max<uint32_t>(1, node >> 32));
  }

  void take_kernel(const NsysRow& row) {
    std::string_view name;
    for (const char* column : {"demangledName", "shortName", "mangledName"}) {
      if (name.empty()) name = tables_.string(row.integer(column));
    }
    KernelSite site{.stream = stream(row)};
    site.name = kernel_name(name.empty() ? "(unnamed)" : name, builder_);
    site.grid = make_dimensions(row.maybe("gridX"), row.maybe("gridY"), row.maybe("gridZ"));
    site.block = make_dimensions(row.maybe("blockX"), row.maybe("blockY"), row.maybe("blockZ"));
    site.cluster = make_dimensions(row.maybe("clusterX"), row.maybe("clusterY"), row.maybe("clusterZ"));
    site.registers = row.maybe("registersPerThread");
    site.static_shared_bytes = row.maybe("staticSharedMemory");
    site.dynamic_shared_bytes = row.maybe("dynamicSharedMemory");
    site.local_bytes = row.maybe("localMemoryPerThread");
    site.carveout_bytes = row.maybe("sharedMemoryExecuted");
    site.cooperative = row.integer("launchType") >= kFirstCooperativeLaunch;
    site.graph = graph(row);
    site.graph_node = row.maybe<uint64_t>("graphNodeId").value_or(0);
    add(process(row), site, row);
  }

  void take_copy(const NsysRow& row) {
    const int64_t id = process(row);
    const std::optional<int64_t> kind = row.integer("copyKind");
    if (kind >= kFirstMigration && *kind - kFirstMigration < std::ssize(kMigrations)) {
      ImportedRecording& recording = session_.recording(id);
      recording.edit().coverage.migrations = true;
      return add(
          id,
          MigrationSite{row.maybe<uint64_t>("bytes").value_or(0), recording.id(),
                        session_.device(id, row.maybe("deviceId").value_or(0)), kMigrations[*kind - kFirstMigration]},
          row);
    }
    CopySite site{row.maybe<uint64_t>("bytes"), stream(row), numbered(kDirections, kind),
                  numbered(kMemoryKinds, row.integer("srcKind")), numbered(kMemoryKinds, row.integer("dstKind"))};
    if (site.direction == Direction::peer) {
      if (const auto from = row.maybe("srcDeviceId")) site.source_device = session_.device(id, *from);
      if (const auto to = row.maybe("dstDeviceId")) site.destination_device = session_.device(id, *to);
    }
    site.graph = graph(row);
    add(id, site, row);
  }

  void take_memset(const NsysRow& row) {
    add(process(row),
        MemsetSite{row.maybe<uint64_t>("bytes"), stream(row), numbered(kMemoryKinds, row.integer("memKind")),
                   Timing::measured, graph(row)},
        row);
  }

  void take_call(const NsysRow& row) {
    const int64_t id = row.integer("globalTid").value_or(0);
    const std::string_view name = without_api_version(tables_.string(row.integer("nameId")));
    graph_launches_ += name.starts_with("cudaGraphLaunch") || name.starts_with("cuGraphLaunch");
    add(id, CallSite{builder_.string(name), session_.thread(id), row.maybe("returnValue")}, row);
  }

  // Some versions write a syncType that contradicts the call, so the kind follows from what was waited on.
  void take_sync(const NsysRow& row) {
    SyncSite site{.recording = session_.recording(process(row)).id()};
    const bool on_event = row.maybe("eventId").has_value();
    if (row.maybe("streamId")) {
      site.stream = stream(row, false);
      site.kind = on_event ? SyncKind::stream_waits_for_event : SyncKind::stream;
    } else {
      site.kind = on_event ? SyncKind::event : SyncKind::context;
    }
    add(process(row), site, row);
  }

  std::string_view label(const NsysRow& row) {
    const std::string_view text = row.text("text");
    return text.empty() ? tables_.string(row.integer("textId")) : text;
  }

  static std::pair<int64_t, int64_t> domain_key(const NsysRow& row) {
    return {NsysSession::process_of(row.integer("globalTid").value_or(0)), row.integer("domainId").value_or(0)};
  }

  void take_nvtx_name(const NsysRow& row) {
    const std::optional<int64_t> type = row.integer("eventType");
    if (type == kNvtxDomainCreate) domains_[domain_key(row)] = builder_.string(label(row));
    if (type == kNvtxThreadName) session_.name_thread(row.integer("globalTid").value_or(0), label(row));
  }

  void take_range(const NsysRow& row) {
    const std::optional<int64_t> start_ns = row.integer("start");
    const std::optional<int64_t> end_ns = row.integer("end");
    const int64_t type = row.integer("eventType").value_or(kRangeKinds[0].first);
    const auto* known = std::ranges::find(kRangeKinds, type, &std::pair<int64_t, RangeKind>::first);
    if (known == std::end(kRangeKinds)) {
      if (type != kNvtxDomainCreate && type != kNvtxDomainDestroy && type != kNvtxThreadName)
        skipped_.add("NVTX_EVENTS");
      return;
    }
    const int64_t id = row.integer("globalTid").value_or(0);
    const auto [name, kind] = without_serial_numbers(label(row), known->second);
    const auto key = domain_key(row);
    StringId& domain = domains_[key];
    if (domain.empty() && key.second != 0) domain = builder_.string(formatted("domain {}", key.second));
    const RangeSite site{builder_.string(name), domain, session_.thread(id), kind, kind != RangeKind::mark && !end_ns};
    if (site.unclosed && start_ns) {
      open_ranges_.push_back({id, *start_ns, site});
    } else {
      add(id, site, start_ns, kind == RangeKind::mark ? start_ns : end_ns, 0);
    }
  }

  void pass_on_warnings(ImportedRecording& first) {
    tables_.for_each_row("DIAGNOSTIC_EVENT", [&first](const NsysRow& row) {
      const std::string_view text = row.text("text").substr(0, 500);
      const auto says = [text](std::string_view word) { return text.find(word) != kNowhere; };
      const std::optional<int64_t> level = row.integer("severity");
      if ((level != kWarningLevel && level != kErrorLevel) || !(says("CUDA") || says("CUPTI") || says("NVTX"))) return;
      const bool serious = level == kErrorLevel || says("dropped") || says("lost");
      first.note(serious ? Severity::warning : Severity::note, "import-said",
                 formatted("Nsight Systems said: {}", text));
    });
  }

  void finish() {
    const int64_t end_ns = std::max(latest_ns_, session_.end_ns().value_or(latest_ns_));
    for (const OpenRange& range : open_ranges_) {
      add(range.global_id, range.site, range.start_ns, std::max(end_ns, range.start_ns), 0);
    }
    ImportedRecording& first = session_.finish();
    pass_on_warnings(first);
    tables_.count_unread(skipped_);
    skipped_.report(first, "rows");
    report_untimed(first, untimed_);
    if (graph_launches_ > 0 && !saw_graph_node_) {
      first.note(Severity::loss, "import-graphs",
                 "CUDA graph launches were recorded without the kernels in them, so kernel time is too low and idle "
                 "time too high; profile with graphs traced by node",
                 graph_launches_);
    }
    std::string tables;
    for (const std::string& table : tables_.damaged()) tables += (tables.empty() ? "" : ", ") + table;
    if (tables_.cut()) {
      first.edit().ended = false;
      first.note(
          Severity::loss, kTruncatedCode,
          "the database was cut short" + (tables.empty() ? "" : ", and lacks rows of " + tables) + "; copy it again");
    } else if (!tables.empty()) {
      first.note(Severity::loss, kDamagedCode,
                 "the database is damaged, and lacks rows of " + tables + "; export it again");
    }
    report_ending(source_, first);
  }

  Source& source_;
  ReportBuilder& builder_;
  NsysTables tables_;
  NsysSession session_;
  std::map<std::pair<int64_t, int64_t>, StringId> domains_;
  std::map<std::pair<int64_t, uint32_t>, DeviceId> context_devices_;
  std::vector<OpenRange> open_ranges_;
  int64_t last_start_ns_ = 0;
  int64_t latest_ns_ = -kMaxTimeNs;
  uint64_t untimed_ = 0;
  uint64_t graph_launches_ = 0;
  bool saw_graph_node_ = false;
  Skipped skipped_;
};

}  // namespace

const Importer kNsysImporter = {[](std::string_view head) { return head.starts_with({"SQLite format 3\0", 16}); },
                                [](Source& source, ReportBuilder& builder) { NsysImport(source, builder).run(); }};

}  // namespace kerf::convert
