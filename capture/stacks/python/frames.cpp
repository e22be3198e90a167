#include "capture/stacks/python/frames.h"

#include <algorithm>
#include <cstring>

#include "capture/stacks/python/line_table.h"
#include "capture/system/linux/threads.h"
#include "support/text/utf8.h"

namespace kerf::capture {
namespace {

constexpr size_t kWord = sizeof(uintptr_t);
constexpr size_t kMaxLength = size_t{1} << 22;

template <class T = uintptr_t>
T field(const char* object, size_t offset) {
  T value;
  std::memcpy(&value, object + offset, sizeof value);
  return value;
}

}  // namespace

struct PythonFrames::Code {
  int32_t first_line = 0;
  uintptr_t file = 0;
  uintptr_t name = 0;
  uintptr_t lines = 0;
};

[[gnu::noinline]] const char* PythonFrames::copy(uintptr_t address, size_t bytes) {
  copy_.resize(bytes);
  return system::copy_own_memory(address, copy_.data(), bytes) ? copy_.data() : nullptr;
}

std::optional<uintptr_t> PythonFrames::innermost_frame(PythonThread thread) {
  const PythonLayout& layout = *build_.layout;
  const char* state = view(thread.state, layout.thread.id + kWord);
  if (state == nullptr || field(state, layout.thread.id) != thread.id) return std::nullopt;
  const uintptr_t frame = field(state, layout.thread.frame);
  if (layout.minor != 11 && layout.minor != 12) return frame;
  const char* c_frame = view(frame, layout.thread.frame_in_c_frame + kWord);
  return c_frame == nullptr ? std::nullopt : std::optional(field(c_frame, layout.thread.frame_in_c_frame));
}

std::optional<PythonFrames::Code> PythonFrames::read_code(uintptr_t address) {
  const auto& at = build_.layout->code;
  const char* code = view(address, at.lines + kWord);
  if (code == nullptr || field(code, kTypeOffset) != build_.code_type) return std::nullopt;
  return Code{field<int32_t>(code, at.first_line), field(code, at.file), field(code, at.name), field(code, at.lines)};
}

std::optional<std::string_view> PythonFrames::contents(uintptr_t object, size_t& width) {
  constexpr uint8_t kCompact = 0x20;
  constexpr uint8_t kAscii = 0x40;
  const char* head = view(object, kTextStateOffset + 1);
  if (head == nullptr) return std::nullopt;
  const uintptr_t type = field(head, kTypeOffset);
  const size_t length = std::min(field<size_t>(head, kLengthOffset), kMaxLength);
  size_t start = kBytesOffset;
  width = 1;
  if (type != build_.bytes_type) {
    const auto state = field<uint8_t>(head, kTextStateOffset);
    if (type != build_.text_type || (state & kCompact) == 0) return "";  // as of a subclass, whose text lies elsewhere
    start = (state & kAscii) != 0 ? build_.layout->text.ascii : build_.layout->text.other;
    width = std::clamp<size_t>(state >> 2 & 7, 1, 4);
  }
  const char* data = view(object + start, length * width);
  return data == nullptr ? std::nullopt : std::optional(std::string_view(data, length * width));
}

std::optional<uint64_t> PythonFrames::hash_of_names(uintptr_t code) {
  const std::optional<Code> names = read_code(code);
  if (!names) return std::nullopt;
  auto hash = static_cast<uint64_t>(names->first_line);
  for (const uintptr_t object : {names->file, names->name, names->lines}) {
    size_t width = 0;
    const std::optional<std::string_view> bytes = contents(object, width);
    if (!bytes) return std::nullopt;
    hash = mixed(hash, std::hash<std::string_view>()(*bytes));
  }
  return hash;
}

// Python hands freed blocks out again at once, so new code can have the very addresses of the old, and of its names.
[[gnu::always_inline]] inline std::optional<uint64_t> PythonFrames::identity_of(uintptr_t code) {
  const size_t at = build_.layout->code.version;
  const char* head = at == 0 ? nullptr : view(code, at + sizeof(uint32_t));
  if (head == nullptr || field(head, kTypeOffset) != build_.code_type) return hash_of_names(code);
  const auto version = field<uint32_t>(head, at);
  return version != 0 ? version : hash_of_names(code);
}

bool PythonFrames::walk(PythonThread thread, std::vector<RawFrame>& frames) {
  const PythonLayout& layout = *build_.layout;
  const auto& at = layout.frame;
  frames.clear();
  const std::optional<uintptr_t> innermost = innermost_frame(thread);
  if (!innermost) return false;
  uintptr_t next = *innermost;
  // The interpreter's own frames count too, so that a torn copy cannot lead round in a circle.
  for (size_t left = 3 * kMaxDepth; next != 0 && frames.size() < kMaxDepth; --left) {
    const char* frame = left == 0 ? nullptr : view(next, std::max(at.instruction + kWord, at.owner + 1));
    if (frame == nullptr) return false;
    next = field(frame, at.caller);
    const unsigned owner = at.owner != 0 ? field<uint8_t>(frame, at.owner) : 0;
    if (owner >= kFirstInternalOwner) continue;
    if (owner == kGeneratorOwner && next == 0) return false;         // it has yielded meanwhile
    const uintptr_t address = field(frame, at.code) & ~(kWord - 1);  // 3.14 keeps flags in the low bits
    const int64_t offset = layout.minor >= 11
                               ? static_cast<int64_t>(field(frame, at.instruction) - address - layout.code.instructions)
                               : int64_t{field<int32_t>(frame, at.instruction)} * (layout.minor == 10 ? 2 : 1);
    const std::optional<uint64_t> identity = identity_of(address);
    if (!identity) return false;
    frames.push_back({address, *identity, offset});
  }
  return true;
}

std::optional<std::string> PythonFrames::text(uintptr_t object) {
  size_t width = 0;
  const std::optional<std::string_view> characters = contents(object, width);
  if (!characters) return std::nullopt;
  std::string utf8;
  for (size_t i = 0; i < characters->size(); i += width) {
    char32_t character = 0;
    std::memcpy(&character, characters->data() + i, width);
    append_character(utf8, character);
  }
  return valid_utf8(utf8);
}

std::optional<NamedFrame> PythonFrames::name(const RawFrame& frame) {
  const std::optional<Code> code = read_code(frame.code);
  if (!code) return std::nullopt;
  std::optional<std::string> function = text(code->name);
  std::optional<std::string> file = text(code->file);
  size_t width = 0;
  const std::optional<std::string_view> table = contents(code->lines, width);
  if (!function || !file || !table) return std::nullopt;
  const uint32_t line = line_at(build_.layout->minor, *table, code->first_line, frame.offset);
  if (identity_of(frame.code) != frame.identity) return std::nullopt;
  const bool quoted = file->ends_with(".py");
  return NamedFrame{std::move(*function), std::move(*file), line, FrameKind::python, quoted};
}

StackId PythonFrames::intern(std::span<const RawFrame> frames, StackTree& tree) {
  uint64_t hash = 0;
  // Only the last mixing of each frame waits for the frame before.
  for (const RawFrame& frame : frames)
    hash = mixed(hash, mixed(mixed(mixed(0, frame.code), frame.identity), static_cast<uint64_t>(frame.offset)));
  const std::optional<StackId> known = tree.find(hash);
  return known ? *known : add(hash, frames, tree);
}

[[gnu::noinline]] StackId PythonFrames::add(uint64_t hash, std::span<const RawFrame> frames, StackTree& tree) {
  std::vector<NamedFrame> names;
  for (const RawFrame& frame : frames) {
    std::optional<NamedFrame> named = name(frame);
    if (!named) return 0;
    if (named->line > 0) names.push_back(std::move(*named));  // else the interpreter made the code up
  }
  if (frames.size() == kMaxDepth) names.push_back({kOuterFrames});
  return tree.add(hash, std::move(names));
}

}  // namespace kerf::capture
