#include "capture/counters/source/source_finder.h"

#include <cupti_pcsampling.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <mutex>

#include "capture/counters/source/cubin.h"
#include "capture/system/file.h"
#include "capture/system/host.h"
#include "capture/system/linux/helper_program.h"
#include "format/model/kernel_name.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

std::string read_whole(const std::string& path, size_t limit) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error) || std::filesystem::file_size(path, error) > limit) return {};
  return system::read_small_file(path).value_or("");
}

void add_sentence(std::string& note, const std::string& sentence) { note += (note.empty() ? "" : " ") + sentence; }

}  // namespace

std::string SourceFinder::path_of(uint32_t cubin) const { return formatted("{}/{:08x}.cubin", request_.folder, cubin); }

void SourceFinder::keep(std::span<const char> cubin) const {
  CUpti_GetCubinCrcParams sum{CUpti_GetCubinCrcParamsSize, cubin.size(), cubin.data(), 0};
  if (KERF_CUPTI(cupti_, cuptiGetCubinCrc, &sum) != CUPTI_SUCCESS) return;
  const std::string path = path_of(static_cast<uint32_t>(sum.cubinCrc));
  std::error_code error;
  if (std::filesystem::exists(path, error)) return;
  // Other processes may be after the same one, and must not see half of it.
  const std::string part = formatted("{}.{}", path, system::process_id());
  const system::File file = system::File::create_new(part);
  if (file && file.write({cubin.data(), cubin.size()}) == 0) std::filesystem::rename(part, path, error);
}

const Listing& SourceFinder::disassemble(const CodeCounts::Function& function) {
  const auto [entry, added] = disassembled_.try_emplace(function);
  if (!added || request_.nvdisasm.empty()) return entry->second;
  const std::string path = path_of(function.cubin);
  if (const std::optional<size_t> index = symbol_index(read_whole(path, SIZE_MAX), function.symbol)) {
    entry->second = parse_listing(
        system::output_of({request_.nvdisasm, "-c", "-gi", "-ndf", "-fun", std::to_string(*index), path}));
  }
  return entry->second;
}

// CUPTI knows only the innermost line of inlined code, and no SASS.
void SourceFinder::look_up_lines(const CodeCounts::Function& function, Listing& listing) const {
  static std::mutex one_at_a_time;  // CUPTI does not say that this is safe on several threads
  const std::lock_guard lock(one_at_a_time);
  const std::string cubin = read_whole(path_of(function.cubin), SIZE_MAX);
  for (auto& [offset, instruction] : listing) {
    CUpti_GetSassToSourceCorrelationParams ask{CUpti_GetSassToSourceCorrelationParamsSize};
    ask.cubin = cubin.data();
    ask.cubinSize = cubin.size();
    ask.functionName = function.symbol.c_str();
    ask.pcOffset = offset;
    const CUptiResult result = KERF_CUPTI(cupti_, cuptiGetSassToSourceCorrelation, &ask);
    const std::unique_ptr<char, void (*)(void*)> file(ask.fileName, std::free);
    const std::unique_ptr<char, void (*)(void*)> folder(ask.dirName, std::free);
    if (result != CUPTI_SUCCESS) return;
    if (!file || ask.lineNumber == 0) continue;
    instruction.file = (std::filesystem::path(folder ? folder.get() : "") / file.get()).string();
    instruction.line = ask.lineNumber;
  }
}

AnnotatedCode SourceFinder::annotate(CodeCounts counts) {
  AnnotatedCode code{std::move(counts)};
  bool has_sass = false;
  for (const auto& [function, counted] : code.counts.functions) {
    Listing& listing = code.listings[function] = disassemble(function);
    const bool disassembled = !listing.empty();
    has_sass |= disassembled;
    for (const auto& [offset, unused] : counted) listing.try_emplace(offset);
    if (!disassembled) look_up_lines(function, listing);
    for (auto& [offset, instruction] : listing) {
      if (!request_.source_text) instruction.sass.clear();
      if (!instruction.file.empty()) code.texts.try_emplace(instruction.file);
    }
  }
  if (code.listings.empty()) return code;
  if (code.texts.empty()) {
    code.note =
        "It has no line information: compile it with -lineinfo (nvcc, NVRTC), or for Triton leave "
        "TRITON_DISABLE_LINE_INFO unset.";
  }
  if (!request_.source_text) {
    add_sentence(code.note, "Source text and SASS were left out by --no-source.");
    return code;
  }
  std::string unread;
  for (auto& [path, text] : code.texts) {
    text = read_whole(path, kMaxSourceBytes);
    if (text.empty() && unread.empty()) unread = path;
  }
  if (!unread.empty()) {
    add_sentence(code.note, "The text of " + unread +
                                " could not be read: capture where the sources are, and give an NVRTC program the path "
                                "of a file that holds its text as its name.");
  }
  if (!has_sass) {
    add_sentence(code.note, request_.nvdisasm.empty()
                                ? "SASS needs nvdisasm, from the CUDA toolkit, on PATH."
                                : request_.nvdisasm + " could not read its code: put a newer nvdisasm on PATH.");
  }
  return code;
}

void add_instructions(const AnnotatedCode& code, const std::string& symbol, ReportBuilder& builder,
                      KernelProfile& profile) {
  std::map<std::string, MetricId> metrics;
  for (const auto& [name, description] : code.counts.metrics) {
    const bool sampled = name.starts_with(instruction_metric::kStallPrefix);
    profile.instruction_metrics.push_back(metrics[name] = builder.metric({name, sampled ? "sample" : "", description}));
  }
  std::map<std::string, Id<SourceFile>> files;
  for (const auto& [path, text] : code.texts) files[path] = builder.source_file({path, text});
  const auto add_function = [&](const CodeCounts::Function& function, const Listing& listing) {
    const StringId name = function.symbol == symbol ? StringId() : builder.string(demangle(function.symbol));
    const auto& counted = code.counts.functions.at(function);
    for (const auto& [offset, listed] : listing) {
      Instruction instruction{offset, name, builder.string(listed.sass)};
      if (!listed.file.empty()) instruction.source = {files.at(listed.file), listed.line};
      if (const auto counts = counted.find(offset); counts != counted.end()) {
        for (const auto& [metric, count] : counts->second) instruction.counts.push_back({metrics.at(metric), count});
      }
      profile.instructions.push_back(std::move(instruction));
    }
  };
  for (const bool kernel_itself : {true, false}) {
    for (const auto& [function, listing] : code.listings) {
      if ((function.symbol == symbol) == kernel_itself) add_function(function, listing);
    }
  }
}

}  // namespace kerf::capture
