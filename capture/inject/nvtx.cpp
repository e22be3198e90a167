#include "capture/inject/nvtx.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCuda.h>
#include <nvtx3/nvToolsExtCudaRt.h>

#include <algorithm>
#include <cstring>
#include <initializer_list>

#include "capture/session/process.h"
#include "capture/session/session.h"

namespace kerf::capture {
namespace {

// Handles of domains and registered strings are the addresses of their texts.
using Text = const std::string*;

std::string text_of(const char* text) {
  return text != nullptr ? std::string(text, strnlen(text, kMaxStringBytes)) : "";
}

std::string text_of(const wchar_t* text) {
  std::string out;
  for (; text != nullptr && *text != 0 && out.size() < kMaxStringBytes; ++text) {
    const bool valid = *text > 0 && *text <= 0x10ffff && (*text < 0xd800 || *text > 0xdfff);
    const uint32_t point = valid ? *text : 0xfffd;
    const int extra = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    out += static_cast<char>(extra == 0 ? point : (0xff80 >> extra) | point >> 6 * extra);
    for (int i = extra - 1; i >= 0; --i) out += static_cast<char>(0x80 | (point >> 6 * i & 0x3f));
  }
  return out;
}

std::string text_of(int32_t type, const nvtxMessageValue_t& message) {
  if (type == NVTX_MESSAGE_TYPE_ASCII) return text_of(message.ascii);
  if (type == NVTX_MESSAGE_TYPE_UNICODE) return text_of(message.unicode);
  if (type != NVTX_MESSAGE_TYPE_REGISTERED || message.registered == nullptr) return "";
  return *reinterpret_cast<Text>(message.registered);
}

std::string text_of(const nvtxEventAttributes_t* attributes) {
  return attributes != nullptr ? text_of(attributes->messageType, attributes->message) : "";
}

PayloadSchemas& schemas() {
  static auto* kept = new PayloadSchemas;  // used while the process exits
  return *kept;
}

struct Payloads {
  Text domain;
  const NvtxPayload* first;
  size_t count;
};

std::string text_of(const Payloads& payloads) {
  return payloads.first != nullptr ? schemas().name_of(payloads.domain, {payloads.first, payloads.count}) : "";
}

bool is_nccls(Text domain) { return domain != nullptr && *domain == kNcclDomain; }

NcclPayload nccl_fields_of(Text domain, const Payloads& payloads) {
  return payloads.first != nullptr ? schemas().nccl_fields_of(domain, {payloads.first, payloads.count}) : NcclPayload();
}

// Attributes can point to payloads, with their count in a reserved field.
NcclPayload nccl_fields_of(Text domain, const nvtxEventAttributes_t* attributes) {
  constexpr uint32_t kExtendedPayload = 0xdfbd0009;
  if (attributes == nullptr || static_cast<uint32_t>(attributes->payloadType) != kExtendedPayload) return {};
  return nccl_fields_of(domain, Payloads{domain, reinterpret_cast<const NvtxPayload*>(attributes->payload.ullValue),
                                         static_cast<size_t>(std::max(attributes->reserved0, 0))});
}

// Runs `body` with the process's log. Nothing happens in a child forked after CUDA started, or when memory runs out.
template <class Body>
auto with_log(const Body& body) noexcept {
  using Result = decltype(body(Process::get()->ranges()));
  try {
    if (Process* process = Process::get()) return body(process->ranges());
  } catch (const std::exception&) {
    return Result();
  }
  return Result();
}

template <class Name>
void mark_in(Text domain, Name name) {
  with_log([&](RangeLog& log) { log.mark(domain, text_of(name)); });
}

template <class Name>
uint64_t start_in(Text domain, Name name) {
  return with_log([&](RangeLog& log) { return log.start(domain, text_of(name)); });
}

void end_in(Text, uint64_t id) {
  with_log([&](RangeLog& log) { log.end(id); });
}

template <class Name>
int push_in(Text domain, Name name) {
  return with_log([&](RangeLog& log) {
    std::string text = text_of(name);
    if constexpr (requires { nccl_fields_of(domain, name); }) {
      if (is_nccls(domain)) nccl_range_begins(text, nccl_fields_of(domain, name));
    }
    return log.push(domain, std::move(text));
  });
}

int pop_with(Text domain, const NvtxPayload* first, size_t count) {
  return with_log([&](RangeLog& log) {
    if (is_nccls(domain)) nccl_range_ends(nccl_fields_of(domain, Payloads{domain, first, count}));
    return log.pop(domain);
  });
}

int pop_in(Text domain) { return pop_with(domain, nullptr, 0); }

template <class Name>
Text intern_in(Text, Name name) {
  return with_log([&](RangeLog& log) { return log.intern(text_of(name)); });
}

template <auto function, class... Arguments>
auto in_default_domain(Arguments... arguments) {
  return function(nullptr, arguments...);
}

template <auto function>
auto named_by_payloads(Text domain, const NvtxPayload* first, size_t count) {
  return function(domain, Payloads{domain, first, count});
}

uint64_t add_schema(Text domain, const NvtxSchema* schema) {
  return with_log([&](RangeLog&) { return schemas().add(domain, schema); });
}

template <class Name>
void name_thread(uint32_t thread, Name name) {
  with_log([&](RangeLog&) {
    Process::get()->record([thread, text = text_of(name)](Part& part) { part.name_thread(thread, text); });
  });
}

template <class Name>
void name_stream(CUstream stream, Name name) {
  with_log([&](RangeLog&) {
    if (Session* session = Process::get()->session()) session->name_stream(stream, text_of(name));
  });
}

void* name_resource(Text, const nvtxResourceAttributes_t* attributes) {
  if (attributes == nullptr) return nullptr;
  with_log([&](RangeLog&) {
    const std::string name = text_of(attributes->messageType, attributes->message);
    if (attributes->identifierType == NVTX_RESOURCE_TYPE_GENERIC_THREAD_NATIVE) {
      name_thread(static_cast<uint32_t>(attributes->identifier.ullValue), name.c_str());
    } else if (attributes->identifierType == NVTX_RESOURCE_TYPE_CUDA_STREAM ||
               attributes->identifierType == NVTX_RESOURCE_TYPE_CUDART_STREAM) {
      name_stream(static_cast<CUstream>(const_cast<void*>(attributes->identifier.pValue)), name.c_str());
    }
  });
  return nullptr;
}

struct Entry {
  template <class Function>
  Entry(unsigned entry_id, Function* entry_function)
      : id(entry_id), function(reinterpret_cast<NvtxFunctionPointer>(entry_function)) {}

  unsigned id;
  NvtxFunctionPointer function;
};

// NVTX turns the entries that are left alone into functions that do nothing.
void fill(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module, std::initializer_list<Entry> entries) {
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (callbacks.GetModuleFunctionTable(module, &table, &size) == 0) return;
  for (const Entry& entry : entries) {
    if (entry.id < size && table[entry.id] != nullptr) *table[entry.id] = entry.function;
  }
}

}  // namespace

bool attach_nvtx(NvtxExports exports) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(exports(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return false;
  using A = const char*;
  using W = const wchar_t*;
  using Ex = const nvtxEventAttributes_t*;
  fill(*callbacks, NVTX_CB_MODULE_CORE,
       {{NVTX_CBID_CORE_MarkEx, &in_default_domain<mark_in<Ex>, Ex>},
        {NVTX_CBID_CORE_MarkA, &in_default_domain<mark_in<A>, A>},
        {NVTX_CBID_CORE_MarkW, &in_default_domain<mark_in<W>, W>},
        {NVTX_CBID_CORE_RangeStartEx, &in_default_domain<start_in<Ex>, Ex>},
        {NVTX_CBID_CORE_RangeStartA, &in_default_domain<start_in<A>, A>},
        {NVTX_CBID_CORE_RangeStartW, &in_default_domain<start_in<W>, W>},
        {NVTX_CBID_CORE_RangeEnd, &in_default_domain<end_in, uint64_t>},
        {NVTX_CBID_CORE_RangePushEx, &in_default_domain<push_in<Ex>, Ex>},
        {NVTX_CBID_CORE_RangePushA, &in_default_domain<push_in<A>, A>},
        {NVTX_CBID_CORE_RangePushW, &in_default_domain<push_in<W>, W>},
        {NVTX_CBID_CORE_RangePop, &in_default_domain<pop_in>},
        {NVTX_CBID_CORE_NameOsThreadA, &name_thread<A>},
        {NVTX_CBID_CORE_NameOsThreadW, &name_thread<W>}});
  fill(*callbacks, NVTX_CB_MODULE_CORE2,
       {{NVTX_CBID_CORE2_DomainMarkEx, &mark_in<Ex>},
        {NVTX_CBID_CORE2_DomainRangeStartEx, &start_in<Ex>},
        {NVTX_CBID_CORE2_DomainRangeEnd, &end_in},
        {NVTX_CBID_CORE2_DomainRangePushEx, &push_in<Ex>},
        {NVTX_CBID_CORE2_DomainRangePop, &pop_in},
        {NVTX_CBID_CORE2_DomainResourceCreate, &name_resource},
        {NVTX_CBID_CORE2_DomainRegisterStringA, &intern_in<A>},
        {NVTX_CBID_CORE2_DomainRegisterStringW, &intern_in<W>},
        {NVTX_CBID_CORE2_DomainCreateA, &in_default_domain<intern_in<A>, A>},
        {NVTX_CBID_CORE2_DomainCreateW, &in_default_domain<intern_in<W>, W>}});
  fill(*callbacks, NVTX_CB_MODULE_CUDA,
       {{NVTX_CBID_CUDA_NameCuStreamA, &name_stream<A>}, {NVTX_CBID_CUDA_NameCuStreamW, &name_stream<W>}});
  fill(*callbacks, NVTX_CB_MODULE_CUDART,
       {{NVTX_CBID_CUDART_NameCudaStreamA, &name_stream<A>}, {NVTX_CBID_CUDART_NameCudaStreamW, &name_stream<W>}});
  return true;
}

void attach_nvtx_extension(const NvtxExtension& extension) {
  constexpr uint16_t kPayloadModule = 2;
  // The low byte counts compatible additions.
  if (extension.module != kPayloadModule || extension.compatibility >> 8 != 1 || extension.segment_count == 0) return;
  const Entry entries[] = {
      {0, &add_schema},
      {1, +[](Text domain, const void*) { return add_schema(domain, nullptr); }},  // an enumeration
      {2, &named_by_payloads<mark_in<Payloads>>},
      {3, &named_by_payloads<push_in<Payloads>>},
      {4, &pop_with},
      {5, &named_by_payloads<start_in<Payloads>>},
      {6, +[](Text domain, uint64_t id, const void*, size_t) { end_in(domain, id); }},
      {7, +[](Text) { return uint8_t{1}; }}};  // whether the domain is enabled
  for (const Entry& entry : entries) {
    if (entry.id < extension.segments->slot_count) {
      extension.segments->slots[entry.id] = reinterpret_cast<intptr_t>(entry.function);
    }
  }
}

}  // namespace kerf::capture
