#include "capture/inject/nvtx_payload.h"

#include <algorithm>
#include <cstring>

#include "format/model/builder.h"

namespace kerf::capture {
namespace {

// Bits of NvtxSchema::given_fields.
constexpr uint64_t kHasName = 1 << 1;
constexpr uint64_t kHasEntries = 1 << 4;
constexpr uint64_t kHasEntryCount = 1 << 5;
constexpr uint64_t kHasId = 1 << 8;

// Flags and types of an entry.
constexpr uint64_t kZeroTerminatedArray = 2 << 4;
constexpr uint64_t kFixedArray = 1 << 4;
constexpr uint64_t kEventMessage = 1 << 10;
constexpr uint64_t kInt = 5;
constexpr uint64_t kUint64 = 18;
constexpr uint64_t kSize = 22;
constexpr uint64_t kLocaleString = 75;
constexpr uint64_t kUtf8String = 76;
constexpr uint64_t kRegisteredString = 80;

constexpr size_t kMaxSchemas = size_t{1} << 16;

constexpr std::pair<std::string_view, std::optional<uint64_t> NcclPayload::*> kNcclEntries[] = {
    {"NCCL communicator ID", &NcclPayload::communicator},
    {"Message size [bytes]", &NcclPayload::bytes},
    {"No. of ranks", &NcclPayload::ranks},
    {"No. of devices", &NcclPayload::ranks}};

std::string text_of(const char* text, size_t limit) { return {text, strnlen(text, std::min(limit, kMaxStringBytes))}; }

}  // namespace

PayloadSchemas::Layout PayloadSchemas::layout_of(const NvtxSchema& schema) {
  Layout layout;
  if ((schema.given_fields & kHasName) != 0 && schema.name != nullptr) layout.name = text_of(schema.name, SIZE_MAX);
  if ((schema.given_fields & kHasEntries) == 0 || schema.entries == nullptr) return layout;
  // Without a count, an entry with no type ends the list.
  const size_t count =
      (schema.given_fields & kHasEntryCount) != 0 && schema.entry_count > 0 ? schema.entry_count : SIZE_MAX;
  for (size_t i = 0; i < count && schema.entries[i].type != 0; ++i) {
    const NvtxSchema::Entry& entry = schema.entries[i];
    // A later entry with no offset lies wherever the ones before it end, and a wrong guess would follow a wild pointer.
    if (i > 0 && entry.offset == 0) continue;
    for (const auto& [name, field] : kNcclEntries) {
      const bool is_number = entry.flags == 0 && (entry.type == kInt || entry.type == kUint64 || entry.type == kSize);
      if (is_number && entry.name != nullptr && name == entry.name)
        layout.numbers.push_back({field, entry.offset, entry.type == kInt ? sizeof(int) : sizeof(uint64_t)});
    }
    if ((entry.flags & kEventMessage) == 0) continue;
    const uint64_t storage = entry.flags & ~kEventMessage;
    const bool is_text = entry.type == kLocaleString || entry.type == kUtf8String;
    layout.offset = entry.offset;
    if (entry.length > 0) layout.length = entry.length;
    if (storage == 0 && entry.type == kRegisteredString) {
      layout.message = Layout::Message::registered;
    } else if (is_text && storage == 0 && entry.length == 0) {
      layout.message = Layout::Message::pointer;
    } else if (is_text && (storage == 0 || storage == kFixedArray || storage == kZeroTerminatedArray)) {
      layout.message = Layout::Message::embedded;
    }
    break;
  }
  return layout;
}

uint64_t PayloadSchemas::add(const std::string* domain, const NvtxSchema* schema) {
  const std::lock_guard lock(mutex_);
  const uint64_t id = schema != nullptr && (schema->given_fields & kHasId) != 0 ? schema->id : next_id_++;
  if (schema != nullptr && layouts_.size() < kMaxSchemas) layouts_[{domain, id}] = layout_of(*schema);
  return id;
}

std::string PayloadSchemas::name_of(const std::string* domain, std::span<const NvtxPayload> payloads) {
  const std::lock_guard lock(mutex_);
  std::string schema_name;
  for (const NvtxPayload& payload : payloads) {
    const auto known = layouts_.find({domain, payload.schema});
    if (known == layouts_.end()) continue;
    const Layout& layout = known->second;
    if (schema_name.empty()) schema_name = layout.name;
    if (layout.message == Layout::Message::none || payload.bytes == nullptr || layout.offset >= payload.size) continue;
    const char* field = payload.bytes + layout.offset;
    const size_t left = payload.size - layout.offset;
    if (layout.message == Layout::Message::embedded) return text_of(field, std::min(left, layout.length));
    const void* address = nullptr;
    if (left >= sizeof address) std::memcpy(static_cast<void*>(&address), field, sizeof address);
    if (address == nullptr) continue;
    return layout.message == Layout::Message::registered ? *static_cast<const std::string*>(address)
                                                         : text_of(static_cast<const char*>(address), SIZE_MAX);
  }
  return schema_name;
}

NcclPayload PayloadSchemas::nccl_fields_of(const std::string* domain, std::span<const NvtxPayload> payloads) {
  const std::lock_guard lock(mutex_);
  NcclPayload fields;
  for (const NvtxPayload& payload : payloads) {
    const auto known = layouts_.find({domain, payload.schema});
    if (known == layouts_.end() || payload.bytes == nullptr) continue;
    for (const Layout::Number& number : known->second.numbers) {
      if (number.offset > payload.size || number.bytes > payload.size - number.offset) continue;
      std::memcpy(&(fields.*number.field).emplace(0), payload.bytes + number.offset, number.bytes);
    }
  }
  return fields;
}

}  // namespace kerf::capture
