// Kineto's words for copies, memory and waits, which the importer reads and the exporter writes.
#pragma once

#include <string>
#include <string_view>

#include "format/model/sites.h"

namespace kerf::convert {

// "Memcpy HtoD (Pageable -> Device)" or nvprof's "[CUDA memcpy HtoD]". Sets the direction and the kinds of memory.
CopySite parse_copy_name(std::string_view name);
std::string copy_name(const CopySite& site);

// "Memset (Device)".
MemoryKind parse_memset_name(std::string_view name);
std::string memset_name(const MemsetSite& site);

MemoryKind parse_memory_kind(std::string_view name);

// "Stream Sync".
SyncKind parse_sync_name(std::string_view name);
std::string_view sync_name(SyncKind kind);

// "Lazy Function Loading", or "lazy_loading" in Kerf's own export.
OverheadKind parse_overhead_name(std::string_view name);

}  // namespace kerf::convert
