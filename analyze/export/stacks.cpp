#include "analyze/export/stacks.h"

#include <map>

#include "analyze/analysis.h"
#include "analyze/load/load.h"
#include "support/error.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

constexpr const char* kNoStack = "(no stack)";

// The two wire types that profile.proto needs. A protobuf library would be larger than all of kerf-convert.
struct Message {
  std::string bytes;

  Message& varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
    bytes += static_cast<char>(value);
    return *this;
  }
  Message& number(uint64_t field, uint64_t value) { return varint(field << 3).varint(value); }
  Message& text(uint64_t field, std::string_view value) {
    varint(field << 3 | 2).varint(value.size()).bytes += value;
    return *this;
  }
  Message& part(uint64_t field, const Message& inner) { return text(field, inner.bytes); }
};

// A node's location has its position plus 1 as its id.
class PprofWriter {
 public:
  explicit PprofWriter(const StackProfile& profile) {
    string("");
    for (const char* name : {"wall", "gpu", "idle", "wait"}) add_type(name, "nanoseconds");
    add_type("launches", "count");
    out_.number(kDefaultSampleType, string("wall"));
    for (uint32_t i = 0; i < profile.nodes.size(); ++i) {
      const StackProfile::Node& node = profile.nodes[i];
      add_location(i + 1, node.place, node.kind == FrameKind::module ? 0 : node.place.line);
      Message locations;
      for (Position at = i; at; at = profile.nodes[*at].parent) locations.varint(*at + 1);
      add_sample(locations, node.self);
    }
    add_location(profile.nodes.size() + 1, {.function = kNoStack}, 0);
    add_sample(Message().varint(profile.nodes.size() + 1), profile.no_stack);
  }

  std::string take() { return std::move(out_.bytes); }

 private:
  // The fields of Profile.
  enum : uint8_t {
    kSampleType = 1,
    kSample = 2,
    kLocation = 4,
    kFunction = 5,
    kStringTable = 6,
    kDefaultSampleType = 14
  };

  uint64_t string(const std::string& text) {
    const auto [entry, added] = strings_.try_emplace(text, strings_.size());
    if (added) out_.text(kStringTable, valid_utf8(text));
    return entry->second;
  }

  void add_type(const char* name, const char* unit) {
    out_.part(kSampleType, Message().number(1, string(name)).number(2, string(unit)));
  }

  void add_location(uint64_t id, const HostLine& place, uint32_t line) {
    const uint64_t name = string(place.function);
    const uint64_t file = string(place.file);
    const auto [function, added] = functions_.try_emplace({name, file}, functions_.size() + 1);
    if (added) out_.part(kFunction, Message().number(1, function->second).number(2, name).number(4, file));
    out_.part(kLocation, Message().number(1, id).part(4, Message().number(1, function->second).number(2, line)));
  }

  void add_sample(const Message& locations, const StackCost& cost) {
    Message values;
    for (const int64_t ns : {cost.wall_ns, cost.gpu_ns, cost.idle_ns, cost.wait_ns})
      values.varint(static_cast<uint64_t>(ns));
    values.varint(cost.launches);
    if (values.bytes.find_first_not_of('\0') != std::string::npos)
      out_.part(kSample, Message().part(1, locations).part(2, values));
  }

  Message out_;
  std::map<std::string, uint64_t> strings_;
  std::map<std::pair<uint64_t, uint64_t>, uint64_t> functions_;
};

// The format has no escapes, and a semicolon ends a frame.
std::string folded_name(const StackProfile::Node& node) {
  const HostLine& place = node.place;
  std::string name =
      printable(place.file.empty() ? place.function : formatted("{} ({}:{})", place.function, place.file, place.line));
  std::ranges::replace(name, ';', ',');
  return name;
}

template <std::string (*Format)(const StackProfile&)>
std::vector<std::string> write_stacks(const Report& report, const KernelOrigins& /*origins*/, OutputFile& file) {
  const Analysis analysis = analyze(prepare(report, {}));
  if (!analysis.stacks)
    throw Error("the input has no stacks. Capture without --stacks none, or run torch.profiler with with_stack=True");
  file.write(Format(*analysis.stacks));
  std::vector<std::string> left_out;
  if (analysis.stacks->steps > 0) left_out.emplace_back("what lies outside the steady steps");
  if (analysis.timeline->time_split.size() > 1)
    left_out.push_back("processes other than " + process_label(report.recordings[analysis.stacks->process]));
  return left_out;
}

}  // namespace

std::string pprof_of(const StackProfile& profile) { return PprofWriter(profile).take(); }

std::string folded_stacks_of(const StackProfile& profile) {
  std::vector<std::string> names;
  std::map<std::string, int64_t> wall_ns;
  if (profile.no_stack.wall_ns > 0) wall_ns[kNoStack] = profile.no_stack.wall_ns;
  for (const StackProfile::Node& node : profile.nodes) {
    names.push_back(folded_name(node));
    if (node.self.wall_ns == 0) continue;
    std::string path = names.back();
    for (Position at = node.parent; at; at = profile.nodes[*at].parent) path.insert(0, names[*at] + ';');
    wall_ns[path] += node.self.wall_ns;
  }
  std::string text;
  for (const auto& [path, ns] : wall_ns) text += formatted("{} {}\n", path, ns);
  return text;
}

const convert::Exporter kPprofExporter = {"pprof", write_stacks<pprof_of>};
const convert::Exporter kFoldedExporter = {"folded", write_stacks<folded_stacks_of>};

}  // namespace kerf
