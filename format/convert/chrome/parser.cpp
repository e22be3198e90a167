#include "format/convert/chrome/parser.h"

#include <simdjson.h>

#include <utility>

#include "format/convert/import/decimal.h"

namespace kerf::convert {
namespace {

namespace json = simdjson::ondemand;
using namespace std::string_view_literals;

static_assert(TraceParser::kPaddingBytes >= simdjson::SIMDJSON_PADDING);

constexpr std::pair<std::string_view, Arg> kArgs[] = {
    {"correlation", Arg::correlation},
    {"device", Arg::device},
    {"context", Arg::context},
    {"stream", Arg::stream},
    {"registers per thread", Arg::registers},
    {"shared memory", Arg::shared_bytes},
    {"bytes", Arg::bytes},
    {"graph id", Arg::graph},
    {"graph node id", Arg::graph_node},
    {"inDevice", Arg::in_device},
    {"inContext", Arg::in_context},
    {"fromDevice", Arg::from_device},
    {"toDevice", Arg::to_device},
    {"name", Arg::name},
    {"cuda_sync_kind", Arg::sync_kind},
    {"wait_on_stream", Arg::event_stream},
    {"wait_on_cuda_event_record_corr_id", Arg::event_record},
    {"Input Dims", Arg::shapes},
    {"Input dims", Arg::shapes},
    {"Input type", Arg::types},
    {"Concrete Inputs", Arg::values},
    {"Sequence number", Arg::sequence},
    {"Collective name", Arg::collective},
    {"Process Group Name", Arg::group},
    {"Group size", Arg::group_size},
    {"dtype", Arg::element_type},
    {"In msg nelems", Arg::elements_in},
    {"Out msg nelems", Arg::elements_out},
    {"collective bytes", Arg::collective_bytes},
    {"recording", Arg::recording},
    {"wait_on_device", Arg::event_device},
    {"wait_on_context", Arg::event_context},
    {"thread", Arg::thread},
    {"thread name", Arg::thread_name},
    {"static shared memory", Arg::static_shared_bytes},
    {"dynamic shared memory", Arg::dynamic_shared_bytes},
    {"local memory", Arg::local_bytes},
    {"shared memory carveout", Arg::carveout_bytes},
    {"cooperative", Arg::cooperative},
    {"graph ranges", Arg::graph_ranges},
    {"timing", Arg::timing},
    {"result", Arg::result},
    {"domain", Arg::domain},
    {"kind", Arg::kind},
    {"unclosed", Arg::unclosed},
};

// These two also serve simdjson 3.0, which the cross builds use. There, half a surrogate pair stays an escape.
template <class Value>
bool read_string(Value& value, [[maybe_unused]] std::string_view token, std::string_view& text) {
  if constexpr (requires { value.get_string(true); }) {
    return !value.get_string(true).get(text);
  } else {
    if (value.get_string().get(text)) text = token.substr(1, token.rfind('"') - 1);
    return true;
  }
}

template <class Field>
std::string_view escaped_key(Field& field) {
  if constexpr (requires { field.escaped_key(); }) {
    return field.escaped_key();
  } else {
    const char* key = field.key().raw();
    size_t size = 0;
    while (key[size] != '"') size += key[size] == '\\' ? 2 : 1;
    return {key, size};
  }
}

// A string's text or a number's digits. Any other value leaves `text` as it is.
bool read_text(json::value& value, std::string_view& text) {
  std::string_view token = value.raw_json_token();
  if (token.empty()) return false;
  if (token[0] == '"') return read_string(value, token, text);
  while (!token.empty() && static_cast<unsigned char>(token.back()) <= ' ') token.remove_suffix(1);
  if (token.starts_with('-') || (!token.empty() && token[0] >= '0' && token[0] <= '9')) text = token;
  return true;
}

// Calls `read(key, value)` for each member, until it returns false.
template <class Read>
bool read_members(json::object& object, const Read& read) {
  for (auto result : object) {
    if (result.error()) return false;
    json::field& field = result.value_unsafe();  // copying it out would double the time of the whole parse
    if (!read(escaped_key(field), field.value())) return false;
  }
  return true;
}

bool read_dimensions(json::value& value, Dim3& dimensions) {
  json::array array;
  if (value.get_array().get(array)) return true;
  uint32_t sizes[] = {0, 1, 1};
  size_t count = 0;
  for (auto result : array) {
    json::value item;
    std::string_view text;
    if (std::move(result).get(item) || !read_text(item, text)) return false;
    const int64_t size = parse_integer(text).value_or(0);
    if (count < 3) sizes[count++] = size > 0 && size <= UINT32_MAX ? static_cast<uint32_t>(size) : 0;
  }
  if (sizes[0] != 0 && sizes[1] != 0 && sizes[2] != 0) dimensions = {sizes[0], sizes[1], sizes[2]};
  return true;
}

bool read_args(json::value& args, TraceEvent& event, std::vector<TraceArg>& found) {
  json::object object;
  if (args.get_object().get(object)) return true;
  return read_members(object, [&](std::string_view key, json::value& value) {
    if (key == "grid"sv) return read_dimensions(value, event.grid);
    if (key == "block"sv) return read_dimensions(value, event.block);
    if (key == "cluster"sv) return read_dimensions(value, event.cluster);
    if (key == "finished"sv) event.unfinished = std::string_view(value.raw_json_token()).starts_with("false");
    for (const auto& [name, arg] : kArgs) {
      if (key.size() != name.size() || key[0] != name[0] || key != name) continue;
      ++event.arg_count;
      std::string_view& text = found.emplace_back(TraceArg{arg, {}}).value;
      json::array array;
      if ((arg != Arg::shapes && arg != Arg::types && arg != Arg::values) ||
          !std::string_view(value.raw_json_token()).starts_with('['))
        return read_text(value, text);
      return !value.get_array().get(array) && !array.raw_json().get(text);
    }
    return true;
  });
}

bool read_event(json::object& object, bool operator_args, TraceEvents& batch) {
  TraceEvent& event = batch.events.emplace_back();
  event.first_arg = static_cast<uint32_t>(batch.args.size());
  const bool read_all = read_members(object, [&](std::string_view key, json::value& value) {
    if (key == "ph"sv) return read_text(value, event.phase) && !event.is_arrow();
    if (key == "ts"sv) return read_text(value, event.start_us);
    if (key == "cat"sv) return read_text(value, event.category);
    if (key == "pid"sv) return read_text(value, event.pid);
    if (key == "tid"sv) return read_text(value, event.tid);
    if (key == "dur"sv) return read_text(value, event.duration_us);
    if (key == "name"sv) return read_text(value, event.name);
    if (key != "args"sv) return true;
    const bool is_operator = event.category == "cpu_op"sv || event.category == "Operator"sv;
    return (is_operator && !operator_args) || event.category == "python_function"sv ||
           read_args(value, event, batch.args);
  });
  return read_all || event.is_arrow();
}

// Items past `items_left` are passed over.
bool read_value(json::value& value, int levels_left, size_t& items_left, JsonValue& into) {
  const auto read_item = [&](std::string_view key, json::value& item) {
    if (items_left == 0) return true;
    --items_left;
    return read_value(item, levels_left - 1, items_left, into.items.emplace_back(JsonValue{std::string(key)}));
  };
  const std::string_view token = value.raw_json_token();
  if (token.starts_with('{') && levels_left > 0) {
    json::object object;
    return !value.get_object().get(object) && read_members(object, read_item);
  }
  if (token.starts_with('[') && levels_left > 0) {
    json::array array;
    if (value.get_array().get(array)) return false;
    for (auto result : array) {
      json::value item;
      if (std::move(result).get(item) || !read_item({}, item)) return false;
    }
    return true;
  }
  std::string_view text;
  if (!read_text(value, text)) return false;
  into.text = text;
  return true;
}

}  // namespace

std::string compact_json(std::string_view json) {
  std::string out(json.size() + simdjson::SIMDJSON_PADDING, '\0');
  size_t size = 0;
  out.resize(simdjson::minify(json.data(), json.size(), out.data(), size) == simdjson::SUCCESS ? size : 0);
  return out;
}

const JsonValue& JsonValue::operator[](std::string_view member) const {
  static const JsonValue absent;
  for (const JsonValue& item : items) {
    if (item.key == member) return item;
  }
  return absent;
}

struct TraceParser::State {
  json::parser parser;
  TraceEvents batch;
};

TraceParser::TraceParser() : state_(std::make_unique<State>()) {}
TraceParser::~TraceParser() = default;

const TraceEvents* TraceParser::parse_events(std::string_view array, bool operator_args) {
  TraceEvents& batch = state_->batch;
  batch.events.clear();
  batch.args.clear();
  json::document document;
  json::array events;
  if (state_->parser.iterate(array, array.size() + kPaddingBytes).get(document) || document.get_array().get(events)) {
    return nullptr;
  }
  for (auto result : events) {
    json::object object;
    if (result.get_object().get(object) || !read_event(object, operator_args, batch)) return nullptr;
  }
  return document.current_location().error() == simdjson::OUT_OF_BOUNDS ? &batch : nullptr;
}

JsonValue TraceParser::parse_value(std::string_view json) {
  constexpr int kLevels = 6;
  size_t items_left = 500'000;
  const simdjson::padded_string array("[" + std::string(json) + "]");
  json::document document;
  json::value root;
  JsonValue value;
  if (state_->parser.iterate(array).get(document) || document.get_value().get(root) ||
      !read_value(root, kLevels, items_left, value) || value.items.empty()) {
    return {};
  }
  return std::move(value.items.front());
}

}  // namespace kerf::convert
