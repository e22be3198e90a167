// NVTX's payload extension, through which NCCL closes its ranges and Python's nvtx package asks whether a tool listens.
// Of a payload, Kerf reads the event's name and NCCL's numbers. The structs are the extension's binary interface,
// declared here since the toolkits of CUDA 12 lack its header.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "capture/trace/collectives.h"

namespace kerf::capture {

// nvtxExtModuleInfo_t
struct NvtxExtension {
  struct Segment {
    size_t id;
    size_t slot_count;
    intptr_t* slots;
  };

  uint16_t nvtx_version;
  uint16_t size;
  uint16_t module;
  uint16_t compatibility;
  size_t segment_count;
  const Segment* segments;
};

// nvtxPayloadData_t
struct NvtxPayload {
  uint64_t schema;
  size_t size;
  const char* bytes;
};

// nvtxPayloadSchemaAttr_t
struct NvtxSchema {
  struct Entry {
    uint64_t flags;
    uint64_t type;
    const char* name;
    const char* description;
    uint64_t length;
    uint64_t offset;
    const void* reserved[2];
  };

  uint64_t given_fields;
  const char* name;
  uint64_t type;
  uint64_t flags;
  const Entry* entries;
  size_t entry_count;
  size_t static_size;
  size_t alignment;
  uint64_t id;
};

// Where each schema keeps an event's name. Safe from any thread.
class PayloadSchemas {
 public:
  // Returns the schema's id, which is unique in its domain. Null only takes an id, as an enumeration does.
  uint64_t add(const std::string* domain, const NvtxSchema* schema);
  // The payloads' message. Where that cannot be located with certainty, the name of their schema.
  std::string name_of(const std::string* domain, std::span<const NvtxPayload> payloads);
  NcclPayload nccl_fields_of(const std::string* domain, std::span<const NvtxPayload> payloads);

 private:
  struct Layout {
    enum class Message { none, pointer, embedded, registered };

    std::string name;
    Message message = Message::none;
    size_t offset = 0;
    size_t length = SIZE_MAX;  // of embedded text

    struct Number {
      std::optional<uint64_t> NcclPayload::* field;
      size_t offset;
      size_t bytes;
    };
    std::vector<Number> numbers;
  };

  static Layout layout_of(const NvtxSchema& schema);

  std::mutex mutex_;
  std::map<std::pair<const std::string*, uint64_t>, Layout> layouts_;
  uint64_t next_id_ = uint64_t{1} << 32;  // those below are for the program to choose
};

}  // namespace kerf::capture
