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
constexpr uint64_t kStackBits = 2 * StackTree::kMaxFrames - 1;  // the last stack can take the tree past its limit

}  // namespace

StackId StackTree::child(StackId caller, NamedFrame name) {
  const auto [entry, added] = ids_.try_emplace({caller, std::move(name)}, nodes_.size());
  if (added) nodes_.push_back({caller, &entry->first.second});
  return entry->second;
}

StackId StackTree::remember(uint64_t hash, StackId stack) {
  recent_[hash % std::size(recent_)].store((hash & ~kStackBits) | stack, std::memory_order_release);
  return stack;
}

std::optional<StackId> StackTree::find(uint64_t hash) {
  const uint64_t recent = recent_[hash % std::size(recent_)].load(std::memory_order_acquire);
  if (recent != 0 && (recent ^ hash) <= kStackBits) return static_cast<StackId>(recent & kStackBits);
  const std::lock_guard lock(mutex_);
  if (const auto known = by_hash_.find(hash); known != by_hash_.end()) return remember(hash, known->second);
  if (nodes_.size() < kMaxFrames) return std::nullopt;
  ++refused_;
  return 0;
}

StackId StackTree::add(uint64_t hash, std::vector<NamedFrame> innermost_first) {
  const std::lock_guard lock(mutex_);
  StackId stack = 0;
  for (; !innermost_first.empty(); innermost_first.pop_back()) stack = child(stack, std::move(innermost_first.back()));
  if (by_hash_.size() >= kMaxFrames) by_hash_.clear();
  return by_hash_[hash] = stack;
}

void StackTree::report_refusals(Part& part) {
  if (const uint64_t refused = refused_.exchange(0)) {
    part.diagnose(Severity::warning, "too-many-stacks",
                  "the program has over 262,144 distinct frames, and further stacks were left out", refused);
  }
}

std::string StackTree::source_line(const NamedFrame& frame) {
  if (!with_source_ || !frame.quoted || !frame.file.starts_with('/')) return "";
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
             builder.frame({caller, node.name->kind, builder.string(node.name->function),
                            builder.string(node.name->file), node.name->line, builder.string(*written.text)});
}

}  // namespace kerf::capture
