#include "format/convert/nsys/session.h"

#include "support/text/formatted.h"

namespace kerf::convert {
namespace {

constexpr int64_t kIdMask = 0xFFFFFF;

std::optional<int64_t> divided(std::optional<int64_t> number, int64_t divisor) {
  return number > 0 ? std::optional(*number / divisor) : std::nullopt;
}

}  // namespace

NsysSession::NsysSession(NsysTables& tables, uint64_t fingerprint, ReportBuilder& builder)
    : tables_(tables), builder_(builder), common_{.uid = fingerprint, .producer = "Nsight Systems"} {
  common_.clock.name = formatted("session-{:x}", fingerprint);
  read_capture_settings();
  read_gpus();
  tables.for_each_row("PROCESSES", [this](const NsysRow& row) {
    process_names_[process_of(row.integer("globalPid").value_or(0))] = row.text("name");
  });
  tables.for_each_row("ThreadNames", [this](const NsysRow& row) {
    name_thread(row.integer("globalTid").value_or(0), tables_.string(row.integer("nameId")));
  });
}

void NsysSession::read_capture_settings() {
  for (const char* table : {"EXPORT_META_DATA", "META_DATA_EXPORT"}) {
    tables_.for_each_row(table, [this](const NsysRow& row) {
      if (row.text("name") == "EXPORT_PRODUCT_VERSION") common_.producer_version = row.text("value");
    });
  }
  tables_.for_each_row("TARGET_INFO_SESSION_START_TIME", [this](const NsysRow& row) {
    const std::optional<int64_t> start_ns = row.integer("utcEpochNs");
    if (start_ns > 0 && plausible_times(*start_ns, 0)) common_.clock.unix_offset_ns = start_ns;
  });
  tables_.for_each_row("ANALYSIS_DETAILS", [this](const NsysRow& row) {
    const std::optional<int64_t> duration_ns = row.integer("duration");
    if (duration_ns > 0 && plausible_times(0, *duration_ns)) {
      common_.start_ns = 0;
      common_.end_ns = duration_ns;
    }
  });
  tables_.for_each_row("TARGET_INFO_SYSTEM_ENV", [this](const NsysRow& row) {
    const std::string_view name = row.text("name");
    if (name == "Hostname") common_.host = row.text("value");
    if (name == "NvDriverVersion") common_.versions.emplace_back("driver", row.text("value"));
    if (name == "CudaDriverVersion" && row.integer("value") > 0) {
      common_.versions.emplace_back("cuda_driver", cuda_version_text(*row.integer("value")));
    }
  });

  // A table is left out when it would be empty, so the settings tell "none happened" from "not recorded".
  bool cuda = tables_.has("CUPTI_ACTIVITY_KIND_KERNEL") || tables_.has("CUPTI_ACTIVITY_KIND_MEMCPY");
  bool nvtx = tables_.has("NVTX_EVENTS");
  tables_.for_each_row("META_DATA_CAPTURE", [&](const NsysRow& row) {
    const std::string_view name = row.text("name");
    cuda |= name == "CAPTURE_EVENT_TYPE" && row.text("value") == "Cuda";
    nvtx |= name == "CAPTURE_EVENT_TYPE" && row.text("value") == "NvtxEvents";
    if (name == "PROCESS_0:COMMAND" || name.starts_with("PROCESS_0:ARGUMENT_"))
      command_.emplace_back(row.text("value"));
  });
  const bool calls = tables_.has("CUPTI_ACTIVITY_KIND_RUNTIME");
  common_.coverage = {.kernels = cuda || calls,
                      .copies = cuda || calls,
                      .calls = calls,
                      .ranges = nvtx,
                      .syncs = tables_.has("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION")};
}

void NsysSession::read_gpus() {
  tables_.for_each_row("TARGET_INFO_GPU", [this](const NsysRow& row) {
    const auto positive = [&row](std::string_view column) { return divided(row.integer(column), 1); };
    Device gpu{.uuid = std::string(row.text("uuid")), .name = std::string(row.text("name"))};
    gpu.chip = row.text("chipName");
    gpu.compute_major = as_maybe<uint32_t>(positive("computeMajor"));
    if (gpu.compute_major) gpu.compute_minor = row.maybe("computeMinor");
    gpu.sm_count = as_maybe<uint32_t>(positive("smCount"));
    if (const Maybe<uint16_t> warps = as_maybe<uint16_t>(positive("maxWarpsPerSm")))
      gpu.max_threads_per_sm = *warps * 32U;
    gpu.max_blocks_per_sm = as_maybe<uint32_t>(positive("maxBlocksPerSm"));
    gpu.registers_per_sm = as_maybe<uint32_t>(positive("maxRegistersPerSm"));
    gpu.shared_bytes_per_sm = as_maybe<uint32_t>(positive("maxShmemPerSm"));
    gpu.max_shared_bytes_per_block = as_maybe<uint32_t>(positive("maxShmemPerBlockOptin"));
    gpu.l2_bytes = as_maybe<uint32_t>(positive("l2CacheSize"));
    gpu.memory_bytes = as_maybe<uint64_t>(positive("totalMemory"));
    gpu.memory_bytes_per_s = as_maybe<uint64_t>(positive("memoryBandwidth"));
    gpu.sm_clock_khz = as_maybe<uint32_t>(divided(row.integer("clockRate"), 1000));
    const int64_t id = row.integer("id").value_or(0);
    gpus_[id] = std::move(gpu);
    if (const auto ordinal = row.integer("cuDevice")) gpu_of_ordinal_.try_emplace({-1, *ordinal}, id);
  });
  tables_.for_each_row("TARGET_INFO_CUDA_DEVICE", [this](const NsysRow& row) {
    if (const auto id = row.integer("gpuId")) {
      gpu_of_ordinal_[{row.integer("pid").value_or(-1), row.integer("cudaId").value_or(-1)}] = *id;
    }
  });
}

ImportedRecording& NsysSession::recording(int64_t global_id) {
  const int64_t process = process_of(global_id);
  if (const auto known = recordings_.find(process); known != recordings_.end()) return known->second;
  Recording recording = common_;
  recording.uid = stable_hash(common_.uid, std::to_string(process));
  if (process != 0) recording.pid = static_cast<uint32_t>(process & kIdMask);
  // The command that was profiled may have been a launcher, such as torchrun, and this process its child.
  const std::string& name = process_names_[process];
  const std::string_view program = command_.empty() ? "" : std::string_view(command_[0]);
  if (program.substr(program.find_last_of("/\\") + 1).starts_with(name)) {
    recording.command = command_;
  } else {
    recording.command = {name};
  }
  return recordings_.try_emplace(process, builder_, std::move(recording)).first->second;
}

ThreadId NsysSession::thread(int64_t global_id) {
  ThreadId& id = threads_[global_id];
  if (!id.valid()) id = builder_.thread({recording(global_id).id(), static_cast<uint64_t>(global_id & kIdMask)});
  return id;
}

DeviceId NsysSession::device(int64_t global_id, uint32_t ordinal) {
  DeviceId& id = devices_[{process_of(global_id), ordinal}];
  if (id.valid()) return id;
  auto mapped = gpu_of_ordinal_.find({process_of(global_id) & kIdMask, ordinal});
  if (mapped == gpu_of_ordinal_.end()) mapped = gpu_of_ordinal_.find({-1, ordinal});
  Device device = gpus_[mapped == gpu_of_ordinal_.end() ? ordinal : mapped->second];
  device.recording = recording(global_id).id();
  device.ordinal = ordinal;
  return id = builder_.device(device);
}

ImportedRecording& NsysSession::finish() {
  if (recordings_.empty()) recording(0);
  for (const auto& [global_id, id] : threads_) {
    Thread thread = builder_.report().threads[id];
    thread.name = builder_.string(thread_names_[global_id]);
    builder_.thread(thread);
  }
  for (auto& [process, recording] : recordings_) recording.edit().ended = true;
  return recordings_.begin()->second;
}

}  // namespace kerf::convert
