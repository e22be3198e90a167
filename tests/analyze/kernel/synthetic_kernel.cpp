#include "tests/analyze/kernel/synthetic_kernel.h"

#include <algorithm>

#include "analyze/rules/kernel/kernel_rules.h"
#include "format/model/builder.h"

namespace kerf::test {
namespace {

void add_profile(ReportBuilder& builder, Id<KernelSite> site, const SyntheticShape& shape, Id<SourceFile> file) {
  KernelProfile profile{site};
  for (const auto& [name, value] : shape.metrics) {
    const char* unit = name.find("pct") != std::string::npos     ? "%"
                       : name.find("bytes") != std::string::npos ? "byte"
                                                                 : "";
    profile.values.push_back({builder.metric({name, unit}), Collection::kernel_replay, value});
  }
  for (const SyntheticInstruction& made : shape.instructions) {
    Instruction instruction{
        static_cast<uint32_t>(16 * profile.instructions.size()), {}, builder.string(made.sass), {file, made.line}};
    for (const auto& [name, count] : made.counts) {
      const MetricId metric =
          builder.metric({name.starts_with("smsp__") ? name : std::string(instruction_metric::kStallPrefix) + name});
      instruction.counts.push_back({metric, count});
      if (std::ranges::count(profile.instruction_metrics, metric) == 0) profile.instruction_metrics.push_back(metric);
    }
    profile.instructions.push_back(std::move(instruction));
  }
  if (!profile.values.empty() || !profile.instructions.empty()) builder.add(std::move(profile));
}

}  // namespace

SyntheticShape& SyntheticShape::busy(double sm, double l1, double l2, double dram) {
  const std::string peak = "throughput.avg.pct_of_peak_sustained_elapsed";
  metrics["sm__" + peak] = sm;
  metrics["l1tex__" + peak] = l1;
  metrics["lts__" + peak] = l2;
  metrics["gpu__dram_" + peak] = dram;
  metrics["gpu__time_duration.sum"] = static_cast<double>(duration_ns);
  return *this;
}

Report synthetic_report(const std::vector<SyntheticShape>& shapes, const std::string& source_text,
                        const std::string& name, bool knows_memory) {
  ReportBuilder builder;
  const RecordingId recording =
      builder.recording({.producer = "synthetic", .coverage = {.kernels = true}, .ended = true});
  const DeviceId device = builder.device({.recording = recording,
                                          .name = "Synthetic",
                                          .chip = "GH100",
                                          .compute_major = 9,
                                          .compute_minor = 0,
                                          .sm_count = 132});
  if (knows_memory)
    builder.device({.recording = recording, .l2_bytes = 50 << 20, .memory_bytes_per_s = 3'000'000'000'000});
  const Id<SourceFile> file = builder.source_file({"/src/kernel.cu", source_text});
  int64_t now_ns = 0;
  for (const SyntheticShape& shape : shapes) {
    KernelSite site = {.name = builder.string(name),
                       .grid = {shape.blocks, 1, 1},
                       .block = {shape.threads, 1, 1},
                       .registers = shape.registers,
                       .static_shared_bytes = 0,
                       .dynamic_shared_bytes = shape.shared_bytes,
                       .local_bytes = shape.local_bytes,
                       .code = shape.code};
    for (uint32_t i = 0; i < shape.launches; ++i) {
      site.stream = builder.stream({.recording = recording, .device = device, .number = shape.side_by_side ? i : 0});
      builder.add(builder.site(site), now_ns, shape.duration_ns);
      if (!shape.side_by_side) now_ns += shape.duration_ns;
    }
    add_profile(builder, builder.site(site), shape, file);
  }
  return builder.finish();
}

KernelDetails details_of(const std::vector<SyntheticShape>& shapes, const std::string& source_text) {
  return analyze(synthetic_report(shapes, source_text)).details.at(0);
}

std::vector<Finding> kernel_findings_of(const Report& report) {
  std::vector<Finding> findings = analyze(report).findings;
  const std::vector<std::string_view> ids = kernel_rule_ids();
  std::erase_if(findings, [&](const Finding& finding) { return std::ranges::count(ids, finding.rule) == 0; });
  return findings;
}

}  // namespace kerf::test
