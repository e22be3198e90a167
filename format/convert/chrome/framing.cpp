#include "format/convert/chrome/framing.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "format/convert/chrome/repair.h"
#include "support/text/formatted.h"

namespace kerf::convert {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 17;  // with simdjson's index, it fits a second-level cache
constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSpace = " \n\r\t";

// Whether the comma at `i` stands as in `}, {"`.
bool looks_like_gap(std::string_view text, size_t i) {
  const size_t before = i == 0 ? kNowhere : text.find_last_not_of(kSpace, i - 1);
  if (before == kNowhere || text[before] != '}') return false;
  const size_t brace = text.find_first_not_of(kSpace, i + 1);
  if (brace == kNowhere || text[brace] != '{') return false;
  const size_t quote = text.find_first_not_of(kSpace, brace + 1);
  return quote != kNowhere && text[quote] == '"';
}

size_t last_gap(std::string_view text) {
  size_t i = text.rfind(',');
  while (i != kNowhere && !looks_like_gap(text, i)) i = i == 0 ? kNowhere : text.rfind(',', i - 1);
  return i;
}

size_t first_gap(std::string_view text) {
  size_t i = text.find(',');
  while (i != kNowhere && !looks_like_gap(text, i)) i = text.find(',', i + 1);
  return i;
}

// The first `]` that follows a `}`, as the one after the last event does.
size_t first_array_end(std::string_view text) {
  size_t i = text.find(']', 1);
  const auto follows_brace = [text](size_t at) {
    const size_t before = text.find_last_not_of(kSpace, at - 1);
    return before != kNowhere && text[before] == '}';
  };
  while (i != kNowhere && !follows_brace(i)) i = text.find(']', i + 1);
  return i;
}

class TraceSplitter {
 public:
  TraceSplitter(Source& source, const TraceVisitor& visitor) : source_(source), visitor_(visitor) {
    // They are worth reading only in a trace with shapes, or with stacks that backward operators can be tied to.
    for (const std::string_view sign :
         {R"("Input Dims")", R"("Input dims")", R"("record_shapes")", R"("with_stack")", "python_function"}) {
      operator_args_ = operator_args_ || source.head().find(sign) != kNowhere;
    }
  }

  TraceOutcome run() {
    const std::optional<char> first = next_token();
    if (first) advance(1);
    outcome_.closed = first == '[' ? read_events() : first == '{' && read_members();
    outcome_.more_follows = outcome_.closed && next_token().value_or(' ') == '{';
    while (buffer_at_least(1)) advance(held().size());  // a gzip file's check comes last
    return outcome_;
  }

 private:
  std::string_view held() const { return {buffer_.data() + begin_, end_ - begin_}; }
  void advance(size_t count) {
    begin_ += count;
    position_ += count;
  }

  // Reads on until `count` bytes are held; false when the file ends first. One byte before them stays free.
  bool buffer_at_least(size_t count) {
    if (end_ - begin_ >= count) return true;
    if (exhausted_) return false;
    std::memmove(buffer_.data() + 1, buffer_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 1) - 1;
    const size_t room = 1 + count + kBlockBytes;
    if (buffer_.size() < room + TraceParser::kPaddingBytes) buffer_.resize(room + TraceParser::kPaddingBytes);
    while (end_ - begin_ < count && !exhausted_) {
      const size_t got = source_.read({buffer_.data() + end_, room - end_});
      end_ += got;
      exhausted_ = got == 0;
    }
    return !exhausted_;
  }

  // Moves to the next character that is neither space nor a comma.
  std::optional<char> next_token() {
    while (buffer_at_least(1)) {
      const size_t i = held().find_first_not_of(" \n\r\t,");
      advance(std::min(i, held().size()));
      if (i != kNowhere) return held().front();
    }
    return std::nullopt;
  }

  // The length of the value that starts here; none when it goes on past the file's end or a limit.
  std::optional<size_t> measure_value() {
    size_t depth = 0;
    too_deep_ = false;
    bool in_string = false;
    for (size_t i = 0; i < kMaxJsonValueBytes && buffer_at_least(i + 1); ++i) {
      const char c = buffer_[begin_ + i];
      if (in_string) {
        if (c == '\\') ++i;
        in_string = c != '"';
        if (!in_string && depth == 0) return i + 1;
      } else if (c == '"') {
        in_string = true;
      } else if (c == '{' || c == '[') {
        too_deep_ = ++depth > kMaxJsonDepth;
        if (too_deep_) break;
      } else if (c == '}' || c == ']') {
        if (depth <= 1) return i + depth;
        --depth;
      } else if (c == ',' && depth == 0) {
        return i;
      }
    }
    return std::nullopt;
  }

  void refuse_if_past_limit() const {
    if (too_deep_) {
      throw Error(formatted("the JSON value at byte {} nests deeper than {} levels, the limit. Export the trace again",
                            position_, kMaxJsonDepth));
    }
    if (held().size() < kMaxJsonValueBytes) return;
    throw Error(formatted("the JSON value at byte {} is longer than {} MiB, the limit. Export the trace again",
                          position_, kMaxJsonValueBytes >> 20));
  }

  // These two return whether the closing bracket came.
  bool read_members() {
    while (const std::optional<char> token = next_token()) {
      if (*token == '}') return advance(1), true;
      const std::optional<size_t> key_length = measure_value();
      if (!key_length) return refuse_if_past_limit(), false;
      if (*token != '"') return ++outcome_.garbled, false;
      const std::string key(held().substr(1, *key_length - 2));
      advance(*key_length);
      if (next_token() != ':') return outcome_.garbled += !held().empty(), false;
      advance(1);
      if (next_token() == '[' && key == "traceEvents") {
        advance(1);
        if (!read_events()) return false;
        continue;
      }
      const std::optional<size_t> length = measure_value();
      if (!length) return refuse_if_past_limit(), false;
      JsonValue value = parser_.parse_value(repaired_json(held().substr(0, *length)));
      value.key = key;
      operator_args_ |= key == kKerfMember;
      visitor_.member(value);
      advance(*length);
    }
    return false;
  }

  bool read_events() {
    outcome_.has_events = true;
    uint64_t one_by_one_until = 0;
    while (const std::optional<char> token = next_token()) {
      if (*token == ']') return advance(1), true;
      if (position_ >= one_by_one_until) {
        buffer_at_least(kBlockBytes / 2);
        const std::string_view block = held().substr(0, 2 * kBlockBytes);
        const size_t gap = last_gap(block);
        if (gap != kNowhere && read_block(gap)) continue;
        one_by_one_until = position_ + std::min(gap, block.size());
      }
      if (!read_one()) return false;
    }
    return false;
  }

  bool read_block(size_t length) {
    char* const text = buffer_.data() + begin_;
    text[-1] = '[';
    text[length] = ']';
    const TraceEvents* events = parser_.parse_events({text - 1, length + 2}, operator_args_);
    text[length] = ',';
    if (!events) return false;
    visitor_.events(*events);
    advance(length);
    return true;
  }

  bool parse_one(std::string_view event) {
    std::string array = "[" + repaired_json(event) + "]";
    const size_t size = array.size();
    array.append(TraceParser::kPaddingBytes, ' ');
    const TraceEvents* events = parser_.parse_events({array.data(), size}, operator_args_);
    if (events) visitor_.events(*events);
    return events != nullptr;
  }

  // Whether nothing that matters is lost with this text, which did not parse.
  bool recover(std::string_view event) {
    if (const std::optional<std::string> escaped = with_name_escaped(event); escaped && parse_one(*escaped))
      return true;
    const std::optional<std::string_view> category = category_of_broken(event);
    return category && visitor_.broken(*category);
  }

  // False when nothing more can be read.
  bool read_one() {
    const std::optional<size_t> length = measure_value();
    if (length && *length > 0 && parse_one(held().substr(0, *length))) return advance(*length), true;
    // A stray quote turns strings inside out, so the brackets that were counted mean nothing.
    buffer_at_least(kBlockBytes / 2);
    const size_t gap = first_gap(held());
    const size_t end = std::min(gap, first_array_end(held().substr(0, gap)));
    searched_in_vain_ += std::max(length.value_or(held().size()), std::min(gap, held().size()));
    const bool gives_up = searched_in_vain_ > 4 * (position_ + kMaxJsonValueBytes);  // keeps the time linear
    if (!gives_up && end != kNowhere && recover(held().substr(0, end))) return advance(end), true;
    if (gap == kNowhere && !length) return refuse_if_past_limit(), false;
    ++outcome_.garbled;
    if (gives_up) return false;
    advance(std::max<size_t>(1, gap == kNowhere ? *length : gap));
    return true;
  }

  Source& source_;
  const TraceVisitor& visitor_;
  TraceParser parser_;
  TraceOutcome outcome_;
  std::string buffer_ = " ";
  size_t begin_ = 1;
  size_t end_ = 1;
  uint64_t position_ = 0;
  uint64_t searched_in_vain_ = 0;
  bool too_deep_ = false;
  bool exhausted_ = false;
  bool operator_args_ = false;
};

}  // namespace

TraceOutcome read_trace(Source& source, const TraceVisitor& visitor) { return TraceSplitter(source, visitor).run(); }

}  // namespace kerf::convert
