#include "format/convert/chrome/sites.h"

#include "format/convert/chrome/element_types.h"
#include "format/convert/import/vocabulary.h"

namespace kerf::convert {
namespace {

// A higher number is a process id, or the -1 that stands for "unknown".
constexpr uint32_t kHighestOrdinal = 4095;

// The number in 7, "7" or "stream 7".
std::optional<int64_t> trailing_number(std::string_view label) {
  return parse_integer(label.substr(label.rfind(' ') + 1));
}

}  // namespace

uint64_t track_number(std::string_view label) {
  const std::optional<int64_t> number = trailing_number(label);
  // Kineto has written thread ids as signed 32-bit numbers.
  if (number) return *number < 0 ? static_cast<uint32_t>(*number) : static_cast<uint64_t>(*number);
  return stable_hash(0, label) >> 33;
}

KernelSite TraceSites::kernel(const Input& in) {
  KernelSite site{.grid = in.event.grid, .block = in.event.block, .cluster = in.event.cluster};
  site.name = header_.from_kerf ? builder_.string(in.event.name) : kernel_name(in.event.name, builder_);
  site.registers = in.args.number(Arg::registers);
  site.graph_node = in.args.number<uint64_t>(Arg::graph_node).value_or(0);
  if (!in.args.text(Arg::collective).empty()) add_collective(in.args, site);
  if (header_.from_kerf) {
    site.static_shared_bytes = in.args.number(Arg::static_shared_bytes);
    site.dynamic_shared_bytes = in.args.number(Arg::dynamic_shared_bytes);
    site.local_bytes = in.args.number(Arg::local_bytes);
    site.carveout_bytes = in.args.number(Arg::carveout_bytes);
    site.cooperative = in.args.number(Arg::cooperative).value_or(0) != 0;
    site.graph_ranges = builder_.string(in.args.text(Arg::graph_ranges));
  } else if (const Maybe<uint32_t> shared_bytes = in.args.number(Arg::shared_bytes)) {
    // Kineto gives only the sum, which is what occupancy depends on.
    site.static_shared_bytes = 0;
    site.dynamic_shared_bytes = shared_bytes;
  }
  return site;
}

void TraceSites::add_collective(EventArgs args, KernelSite& site) {
  site.collective = builder_.string(args.text(Arg::collective));
  site.group = builder_.string(args.text(Arg::group));
  site.element_type = builder_.string(args.text(Arg::element_type));
  site.group_size = args.number(Arg::group_size);
  const uint64_t elements = std::max(args.number<uint64_t>(Arg::elements_in).value_or(0),
                                     args.number<uint64_t>(Arg::elements_out).value_or(0));
  const std::optional<uint32_t> bytes = element_bytes(args.text(Arg::element_type));
  site.collective_bytes = args.number<uint64_t>(Arg::collective_bytes);
  if (bytes && elements > 0 && elements < UINT64_MAX / 16) site.collective_bytes = elements * *bytes;
}

CopySite TraceSites::copy(const Input& in) {
  CopySite site = parse_copy_name(in.event.name);
  site.bytes = in.args.number<uint64_t>(Arg::bytes);
  if (const Maybe<uint32_t> from = in.args.number(Arg::from_device)) site.source_device = device(in, *from);
  if (const Maybe<uint32_t> to = in.args.number(Arg::to_device)) site.destination_device = device(in, *to);
  return site;
}

SyncSite TraceSites::sync(const Input& in) {
  const std::string_view kind = in.args.text(Arg::sync_kind);
  SyncSite site{.recording = in.recording.id(), .kind = parse_sync_name(kind.empty() ? in.event.name : kind)};
  if (in.args.number<uint64_t>(Arg::stream).value_or(UINT32_MAX) != UINT32_MAX) site.stream = stream(in);
  if (const Maybe<uint64_t> awaited = in.args.number<uint64_t>(Arg::event_stream); awaited && *awaited != UINT32_MAX) {
    // Kineto gives only the stream's number, so it is taken to be in the context of the wait.
    const DeviceId gpu =
        device(in, in.args.number(Arg::event_device).value_or(in.args.number(Arg::device).value_or(0)));
    const uint32_t context = in.args.number(Arg::event_context).value_or(in.args.number(Arg::context).value_or(0));
    site.event_stream = builder_.stream({in.recording.id(), gpu, context, *awaited});
  }
  if (const Maybe<uint64_t> record = in.args.number<uint64_t>(Arg::event_record)) {
    site.event_record_offset = static_cast<uint32_t>(in.args.number<uint64_t>(Arg::correlation).value_or(0) - *record);
  }
  return site;
}

RangeSite TraceSites::range(Category category, const Input& in) {
  RangeSite site{.name = builder_.string(in.event.name), .thread = thread(in), .unclosed = in.event.unfinished};
  if (category == Category::operation) site.kind = RangeKind::operation;
  for (const auto& [arg, inputs] : {std::pair(Arg::shapes, &site.shapes), std::pair(Arg::types, &site.types)}) {
    if (in.args.text(arg).size() > 2)
      *inputs = builder_.string(header_.from_kerf ? std::string(in.args.text(arg)) : compact_json(in.args.text(arg)));
  }
  // Other operators' values, such as a step's learning rate, would give nearly every instance a site of its own.
  if (in.args.text(Arg::values).size() > 2 &&
      (in.event.name.starts_with("aten::convolution") || in.event.name.starts_with("aten::_scaled_dot")))
    site.values = builder_.string(header_.from_kerf ? std::string(in.args.text(Arg::values))
                                                    : compact_json(in.args.text(Arg::values)));
  if (header_.from_kerf) {
    site.domain = builder_.string(in.args.text(Arg::domain));
    site.kind = parse_enum(in.args.text(Arg::kind), {RangeKind::start_end, RangeKind::mark}, site.kind);
    site.unclosed = in.args.number(Arg::unclosed).value_or(0) != 0;
  } else if (category == Category::operation && in.event.name.find('#') != std::string_view::npos) {
    // Until 2022 annotations were filed as operators. PyTorch's own look like "ProfilerStep#7".
    site.kind = RangeKind::push_pop;
  }
  return site;
}

// Kineto lists all of a host's GPUs, of which only those used become devices. Kerf's export numbers its own.
DeviceId TraceSites::device(const Input& in, uint32_t number) {
  const RecordingId owner = header_.from_kerf ? recordings_[0].id() : in.recording.id();
  const auto [entry, added] = devices_.try_emplace({owner, number});
  if (added) entry->second = describe_device(owner, number);
  return entry->second;
}

DeviceId TraceSites::describe_device(RecordingId owner, uint32_t number) {
  Device device = header_.device(number);
  device.recording = header_.from_kerf ? recordings_[device.recording.index].id() : owner;
  return builder_.device(device);
}

// An event that does not say is taken to be on the lowest-numbered GPU that its process has used so far.
DeviceId TraceSites::device_of(const Input& in) {
  for (const Maybe<uint32_t> ordinal : {in.args.number(Arg::device), in.args.number(Arg::in_device),
                                        as_maybe<uint32_t>(trailing_number(in.event.pid))}) {
    if (ordinal && (header_.from_kerf || *ordinal <= kHighestOrdinal)) return device(in, *ordinal);
  }
  const auto used = devices_.lower_bound({in.recording.id(), 0});
  return used != devices_.end() && used->first.first == in.recording.id() ? used->second : device(in, 0);
}

StreamId TraceSites::stream(const Input& in) {
  const Maybe<uint64_t> stated = in.args.number<uint64_t>(Arg::stream);
  const uint64_t stream = stated ? *stated : track_number(in.event.tid);
  return builder_.stream({in.recording.id(), device_of(in),
                          in.args.number(Arg::context).value_or(in.args.number(Arg::in_context).value_or(0)),
                          stream == UINT32_MAX && !header_.from_kerf ? 0 : stream,
                          header_.from_kerf ? builder_.string(in.args.text(Arg::name)) : StringId()});
}

ThreadId TraceSites::thread(const Input& in) {
  if (header_.from_kerf) return builder_.thread({in.recording.id(), in.args.number<uint64_t>(Arg::thread).value_or(0)});
  if (!last_thread_.valid() || in.event.tid != last_tid_ ||
      builder_.report().threads[last_thread_].recording != in.recording.id()) {
    last_tid_ = in.event.tid;
    last_thread_ = builder_.thread({in.recording.id(), track_number(in.event.tid)});
    if (Maybe<uint32_t>& pid = in.recording.edit().pid; !pid) pid = as_maybe<uint32_t>(trailing_number(in.event.pid));
  }
  return last_thread_;
}

void TraceSites::describe_devices_again() {
  for (const auto& [place, id] : devices_) describe_device(place.first, place.second);
}

}  // namespace kerf::convert
