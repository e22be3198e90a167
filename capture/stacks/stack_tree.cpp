#include "capture/stacks/stack_tree.h"

#include <algorithm>

#include "capture/system/host.h"
#include "support/text/utf8.h"

namespace kerf::capture {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t kMaxSourceBytes = 1 << 20;
constexpr size_t kMaxSources = 32;
constexpr size_t kMaxLineBytes = 240;
constexpr const char* kSpace = " \t\r";

}  // namespace

StackId StackTree::child(StackId caller, NamedFrame name) {
  const auto [entry, added] = ids_.try_emplace({caller, std::move(name)}, nodes_.size());
  if (added) nodes_.push_back({caller, &entry->first.second});
  return entry->second;
}

StackId StackTree::intern(std::span<const RawFrame> frames, PythonFrames& reader) {
  uint64_t hash = 0;
  for (const RawFrame& frame : frames)
    hash = mixed(mixed(mixed(hash, frame.code), frame.identity), static_cast<uint64_t>(frame.offset));
  std::unique_lock lock(mutex_);
  if (const auto known = by_hash_.find(hash); known != by_hash_.end()) return known->second;
  if (nodes_.size() >= kMaxFrames) {
    ++refused_;
    return 0;
  }
  lock.unlock();

  std::vector<NamedFrame> names;
  for (const RawFrame& frame : frames) {
    std::optional<NamedFrame> name = reader.name(frame);
    if (!name) return 0;
    if (name->line > 0) names.push_back(std::move(*name));
  }
  if (frames.size() == PythonFrames::kMaxDepth) names.push_back({"(outer frames left out)"});

  lock.lock();
  StackId stack = 0;
  for (; !names.empty(); names.pop_back()) stack = child(stack, std::move(names.back()));
  if (by_hash_.size() >= kMaxFrames) by_hash_.clear();
  return by_hash_[hash] = stack;
}

std::string StackTree::source_line(const NamedFrame& frame) {
  if (!with_source_ || !frame.file.starts_with('/') || !frame.file.ends_with(".py")) return "";
  if (sources_.size() >= kMaxSources) sources_.clear();
  const auto [source, added] = sources_.try_emplace(frame.file);
  std::error_code error;
  if (added && fs::file_size(frame.file, error) <= kMaxSourceBytes &&
      fs::last_write_time(frame.file, error) <= started_)
    source->second = system::read_small_file(frame.file).value_or("");
  std::string_view text = source->second;
  for (uint32_t line = 1; line < frame.line && !text.empty(); ++line)
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  text = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return valid_utf8(text.substr(0, std::min(text.find_last_not_of(kSpace) + 1, kMaxLineBytes)));
}

FrameId StackTree::frame_in(Part& part, StackId stack) {
  if (stack == 0) return {};
  if (stack >= written_.size()) written_.resize(stack + 1);
  if (written_[stack].part == part.serial()) return written_[stack].frame;
  std::unique_lock lock(mutex_);
  const Node node = nodes_[stack];
  lock.unlock();
  const FrameId caller = frame_in(part, node.caller);
  Written& written = written_[stack];
  if (!written.text) written.text = source_line(*node.name);
  ReportBuilder& builder = part.builder();
  written.part = part.serial();
  return written.frame =
             builder.frame({caller, FrameKind::python, builder.string(node.name->function),
                            builder.string(node.name->file), node.name->line, builder.string(*written.text)});
}

}  // namespace kerf::capture
