#include "support/table/arrow_batch.h"

#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "support/error.h"
#include "support/text/utf8.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace kerf {
namespace {

constexpr int64_t kNullable = 2;

// What a schema or an array points to. A consumer may move a child out and release it later, so each has its own.
template <class Node>
struct Owner {
  ArrowColumnPtr column;
  std::vector<Node> nodes;  // the children, and then the dictionary
  std::vector<Node*> children;
  std::vector<const void*> buffers;

  Owner() = default;
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;
  ~Owner() {
    for (Node& node : nodes) {
      if (node.release != nullptr) node.release(&node);
    }
  }
};

template <class Node>
void export_node(const ArrowColumnPtr& column, Node& node) {
  auto owner = std::make_unique<Owner<Node>>();
  owner->column = column;
  owner->nodes.resize(column->children.size() + 1);
  for (size_t i = 0; i < column->children.size(); ++i)
    export_node(column->children[i], *owner->children.emplace_back(&owner->nodes[i]));
  if (column->dictionary) export_node(column->dictionary, owner->nodes.back());
  if constexpr (std::is_same_v<Node, ArrowSchema>) {
    node = {column->format, column->name.c_str(), nullptr, kNullable};
  } else {
    for (const std::shared_ptr<void>& buffer : column->buffers) owner->buffers.push_back(buffer.get());
    node = {static_cast<int64_t>(column->length),
            static_cast<int64_t>(column->null_count),
            0,
            std::ssize(owner->buffers),
            0,
            owner->buffers.data()};
  }
  node.child_count = std::ssize(owner->children);
  node.children = owner->children.data();
  node.dictionary = column->dictionary ? &owner->nodes.back() : nullptr;
  node.release = [](Node* released) {
    delete static_cast<Owner<Node>*>(released->owner);
    released->release = nullptr;
  };
  node.owner = owner.release();
}

struct Stream {
  ArrowColumnPtr table;
  bool read = false;
};

template <class Node>
int get_node(ArrowArrayStream* stream, Node* node) try {
  Stream& state = *static_cast<Stream*>(stream->owner);
  *node = {};
  if (std::is_same_v<Node, ArrowSchema> || !std::exchange(state.read, true)) export_node(state.table, *node);
  return 0;
} catch (const std::bad_alloc&) {
  return ENOMEM;
}

std::shared_ptr<void> bits_of(std::span<const DataValue> values, bool (*is_set)(const DataValue&)) {
  std::shared_ptr<void> buffer = arrow_buffer(values.size() / 8 + 1);
  for (size_t i = 0; i < values.size(); ++i)
    static_cast<uint8_t*>(buffer.get())[i / 8] |= static_cast<uint8_t>((is_set(values[i]) ? 1U : 0U) << i % 8);
  return buffer;
}

ArrowColumn with_nulls(std::string name, const char* format, std::span<const DataValue> values) {
  return {std::move(name),
          format,
          values.size(),
          static_cast<size_t>(std::ranges::count(values, DataValue())),
          {bits_of(values, [](const DataValue& value) { return value != DataValue(); })}};
}

template <class To, class From>
ArrowColumn numbers_as(const DataColumn& column, std::span<const DataValue> values) {
  return arrow_numbers(column.key, values.size(), [values](size_t row) -> std::optional<To> {
    const From* value = std::get_if<From>(&values[row]);
    if constexpr (std::is_floating_point_v<To>) {
      return value != nullptr && std::isfinite(*value) ? std::optional(*value) : std::nullopt;
    } else {
      return value != nullptr && std::in_range<To>(*value) ? std::optional(static_cast<To>(*value)) : std::nullopt;
    }
  });
}

ArrowColumn arrow_column(const DataColumn& column, std::span<const DataValue> values) {
  if (std::holds_alternative<std::string>(column.type)) return arrow_texts(column.key, values);
  if (std::holds_alternative<double>(column.type)) return numbers_as<double, double>(column, values);
  if (std::holds_alternative<int64_t>(column.type)) return numbers_as<int64_t, int64_t>(column, values);
  // People subtract counts, which unsigned columns get wrong. Only an id needs all 64 bits.
  if (std::holds_alternative<uint64_t>(column.type)) {
    return column.unit == DataUnit::integer ? numbers_as<uint64_t, uint64_t>(column, values)
                                            : numbers_as<int64_t, uint64_t>(column, values);
  }
  ArrowColumn truths = with_nulls(column.key, "b", values);
  truths.buffers.push_back(bits_of(values, [](const DataValue& value) { return value == DataValue(true); }));
  return truths;
}

}  // namespace

std::shared_ptr<void> arrow_buffer(size_t bytes) {
  void* memory = std::calloc(bytes + 1, 1);
  if (memory == nullptr) throw std::bad_alloc();
#ifdef __linux__
  // Most of a large column's time is page faults.
  constexpr size_t kHugePage = size_t{2} << 20;
  void* aligned = memory;
  if (size_t left = bytes; std::align(kHugePage, kHugePage, aligned, left) != nullptr)
    madvise(aligned, left, MADV_HUGEPAGE);
#endif
  return {memory, &std::free};
}

ArrowColumn arrow_texts(std::string name, std::span<const DataValue> values) {
  ArrowColumn column = with_nulls(std::move(name), "u", values);
  auto* ends = static_cast<int32_t*>(column.buffers.emplace_back(arrow_buffer((values.size() + 1) * 4)).get()) + 1;
  const auto characters = std::make_shared<std::string>();
  for (const DataValue& value : values) {
    if (const auto* text = std::get_if<std::string>(&value)) *characters += valid_utf8(*text);
    if (characters->size() > INT32_MAX)
      throw Error("the column " + column.name + " has over 2 GB of text. Use a filter");
    *ends++ = static_cast<int32_t>(characters->size());
  }
  column.buffers.emplace_back(characters, characters->data());
  return column;
}

ArrowColumn arrow_table(const TableParts& table) {
  std::vector<std::vector<DataColumn>> columns;
  std::vector<DataValue> sources;
  for (const auto& [source, part] : table.parts) {
    columns.push_back(part.flat_columns());
    sources.insert(sources.end(), part.size(), source);
  }
  ArrowColumn whole = {.length = sources.size()};
  if (!table.source_key.empty())
    whole.children.push_back(std::make_shared<ArrowColumn>(arrow_texts(table.source_key, sources)));
  for (size_t i = 0; i < columns.front().size(); ++i) {
    std::vector<DataValue> values;
    for (size_t part = 0; part < columns.size(); ++part) {
      for (size_t row = 0; row < table.parts[part].second.size(); ++row) values.push_back(columns[part][i].value(row));
    }
    whole.children.push_back(std::make_shared<ArrowColumn>(arrow_column(columns.front()[i], values)));
  }
  return whole;
}

void export_stream(ArrowColumnPtr table, ArrowArrayStream& stream) {
  stream = {&get_node<ArrowSchema>, &get_node<ArrowArray>, [](ArrowArrayStream*) { return "out of memory"; },
            [](ArrowArrayStream* released) {
              delete static_cast<Stream*>(released->owner);
              released->release = nullptr;
            },
            new Stream{std::move(table)}};
}

}  // namespace kerf
