// A program for the fake GPU that does what its arguments say, in order: `fake-program tick 100 sync abort`.
#include <cudaProfiler.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCuda.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "tests/capture/fake/fake.h"

#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#include <nvtx3/nvToolsExtPayload.h>
#endif

namespace {

using kerf::fake::Function;

const Function kTick{"_Z4ticki", 1000, 24, 256, 64};
// As an autotuner makes them. The last two cannot be told apart.
const Function kVariants[] = {
    {"tuned", 1000, 40, 0, 0}, {"tuned", 1000, 255, 0, 96}, {"tuned", 1000, 64, 0, 8}, {"tuned", 1000, 64, 0, 16}};
const Function kLean{"lean", 1000, 4, 0, 32};
const Function kSlow{"_Z4slowv", 1'600'000'000};
const Function kSpin{"_Z4spinx", 1'000'000'000'000};
const Function kFault{.symbol = "_Z5faultPi", .faults = true};

char** next_word = nullptr;
const char* word() { return *next_word != nullptr ? *next_word++ : "0"; }
int number() { return static_cast<int>(std::strtol(word(), nullptr, 10)); }

void tick(int count, uintptr_t stream = 0) {
  for (int i = 0; i < count; ++i) {
    fake_launch(&kTick, 3, reinterpret_cast<CUstream>(stream));
    fake_get_device();
  }
}

void run_threads() {
  fake_set_device(0);
  std::vector<std::thread> threads;
  for (uintptr_t stream = 1; stream <= 8; ++stream) {
    threads.emplace_back([stream] {
      nvtxRangePushA("worker");
      tick(125, stream);
      nvtxRangePop();
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void use_everything() {
  fake_set_device(0);
  fake_allocate(0x1000, 4096, false);
  fake_copy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
            4096);
  fake_copy(CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, CUPTI_ACTIVITY_MEMORY_KIND_PINNED, 64);
  fake_copy(CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, 128);
  fake_memset(512);
  fake_migrate(65536);
  fake_allocate(0x1000, 4096, true);
}

void use_nvtx() {
  nvtxNameOsThreadA(static_cast<uint32_t>(syscall(SYS_gettid)), "boss");
  nvtxNameCuStreamA(nullptr, "main stream");
  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxEventAttributes_t attributes{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  attributes.message.registered = nvtxDomainRegisterStringA(domain, "registered");
  // Each domain has a stack of its own, so these two cross.
  const int levels[] = {nvtxRangePushW(L"wide \u00e9\u6e2c\U0001f600"), nvtxDomainRangePushEx(domain, &attributes),
                        nvtxRangePop(), nvtxDomainRangePop(domain), nvtxRangePop()};
  std::printf("levels %d %d %d %d %d\n", levels[0], levels[1], levels[2], levels[3], levels[4]);
  const nvtxRangeId_t id = nvtxRangeStartA("handed over");
  std::thread([id] { nvtxRangeEnd(id); }).join();
  nvtxMarkA("moment");
}

// Prints nothing with a toolkit that lacks the header.
void use_nvtx_payloads() {
#ifdef NVTX_EXT_PAYLOAD_MODULEID
  nvtxDomainHandle_t domain = nvtxDomainCreateA("NCCL");
  struct Fields {
    uint64_t bytes = 5;
    const char* pointed = "pointed";
    char embedded[4] = {'f', 'u', 'l', 'l'};
    char after[4] = "no";
    nvtxStringHandle_t registered;
  } fields{.registered = nvtxDomainRegisterStringA(domain, "registered")};
  const auto payload = [&](uint64_t type, uint64_t length, uint64_t offset) {
    const nvtxPayloadSchemaEntry_t entries[] = {
        {0, NVTX_PAYLOAD_ENTRY_TYPE_UINT64},
        {NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE, type, "name", nullptr, length, offset}};
    const nvtxPayloadSchemaAttr_t schema{NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NAME | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                                             NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES,
                                         "schema",
                                         NVTX_PAYLOAD_SCHEMA_TYPE_STATIC,
                                         0,
                                         entries,
                                         2};
    return nvtxPayloadData_t{nvtxPayloadSchemaRegister(domain, &schema), sizeof fields, &fields};
  };
  const nvtxPayloadData_t payloads[] = {
      payload(NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, 0, offsetof(Fields, pointed)),
      payload(NVTX_PAYLOAD_ENTRY_TYPE_CSTRING_UTF8, sizeof fields.embedded, offsetof(Fields, embedded)),
      payload(NVTX_PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE, 0, offsetof(Fields, registered)),
      payload(NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, 0, 0), payload(NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, 0, sizeof fields - 1)};
  std::printf("enabled %d\n", nvtxDomainIsEnabled(domain));
  nvtxEventAttributes_t attributes{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = "init";
  nvtxDomainRangePushEx(domain, &attributes);  // as NCCL does
  nvtxRangePopPayload(domain, payloads, 1);
  nvtxRangePushPayload(domain, payloads, 1);
  nvtxDomainRangePop(domain);
  nvtxRangeEndPayload(domain, nvtxRangeStartPayload(domain, payloads + 1, 1), nullptr, 0);
  for (size_t i = 2; i < std::size(payloads); ++i) nvtxMarkPayload(domain, payloads + i, 1);
#endif
}

CUstream stream_word() { return reinterpret_cast<CUstream>(static_cast<uintptr_t>(number())); }
auto* const kEvent = reinterpret_cast<CUevent>(0xe0);

void start_own_profiler(bool through_dlsym) {
  const auto request = [](uint8_t** memory, size_t* size, size_t* max_records) {
    *memory = static_cast<uint8_t*>(std::calloc(*size = 1 << 20, 1));
    *max_records = 0;
  };
  const auto complete = [](CUcontext, uint32_t, uint8_t* memory, size_t, size_t valid_bytes) {
    size_t count = 0;
    for (CUpti_Activity* record = nullptr; cuptiActivityGetNextRecord(memory, valid_bytes, &record) == CUPTI_SUCCESS;) {
      ++count;
    }
    std::printf("own profiler got %zu\n", count);
  };
  if (through_dlsym) {
    void* function = dlsym(RTLD_DEFAULT, "cuptiActivityRegisterCallbacks");
    reinterpret_cast<decltype(&cuptiActivityRegisterCallbacks)>(function)(request, complete);
    return;
  }
  CUpti_SubscriberHandle handle = nullptr;
  if (cuptiSubscribe(&handle, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr))
    std::exit(71);
  cuptiActivityRegisterCallbacks(request, complete);
  cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

// The child does the next so many words, and the parent goes on after them.
void fork_child() {
  const int words = number();
  if (fork() == 0) {
    next_word[words] = nullptr;
  } else {
    next_word += words;
  }
}

void chain_to_earlier_handler() {
  static void (*earlier)(int) = nullptr;
  earlier = std::signal(SIGTERM, [](int signal) {
    if (earlier != SIG_DFL && earlier != SIG_IGN) earlier(signal);
  });
}

// As a handler does that only wants the last word.
void die_unless_handled_before() {
  static struct sigaction earlier;
  struct sigaction action{};
  action.sa_handler = [](int signal) {
    if (earlier.sa_handler != SIG_DFL) return earlier.sa_handler(signal);
    sigaction(signal, &earlier, nullptr);
    raise(signal);
  };
  sigaction(SIGTERM, &action, &earlier);
}

const std::map<std::string, std::function<void()>> kActions = {
    {"tick", [] { tick(number()); }},
    {"tick-aside", [] { tick(number(), 1); }},
    {"variants",
     [] {
       for (const Function& variant : kVariants) fake_launch(&variant, 1, nullptr);
     }},
    {"lean", [] { fake_launch(&kLean, 1, nullptr); }},
    {"cooperative", [] { fake_launch_cooperatively(&kTick); }},
    {"slow", [] { fake_launch(&kSlow, 1, nullptr); }},
    {"spin", [] { fake_launch(&kSpin, 1, nullptr); }},
    {"fault", [] { fake_launch(&kFault, 1, nullptr); }},
    {"sync", [] { fake_synchronize() == CUDA_SUCCESS ? void() : std::exit(3); }},
    {"device", [] { fake_set_device(number()); }},
    {"reset", fake_reset},
    {"threads", run_threads},
    {"everything", use_everything},
    {"node", [] { fake_capture_node(&kTick); }},
    {"instantiate", [] { fake_instantiate_graph(0); }},
    {"instantiate-for-gpu", [] { fake_instantiate_graph(CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH); }},
    {"record", [] { cuEventRecord(kEvent, stream_word()); }},
    {"record-context", [] { cuCtxRecordEvent(nullptr, kEvent); }},
    {"stream-waits", [] { cuStreamWaitEvent(stream_word(), kEvent, 0); }},
    {"context-waits", [] { cuGreenCtxWaitEvent(nullptr, kEvent); }},
    {"sync-stream", [] { cuStreamSynchronize(stream_word()); }},
    {"sync-event", [] { cuEventSynchronize(kEvent); }},
    {"poll", [] { cuEventQuery(kEvent); }},
    {"destroy-event", [] { cuEventDestroy(kEvent); }},
    {"overhead", [] { fake_overhead(static_cast<CUpti_ActivityOverheadKind>(number())); }},
    {"overhead-aside", [] { std::thread(fake_overhead, static_cast<CUpti_ActivityOverheadKind>(number())).join(); }},
    {"payloads", use_nvtx_payloads},
    {"graph",
     [] {
       for (int left = number(); left > 0; --left) fake_launch_graph();
     }},
    {"profiler-start", cuProfilerStart},
    {"profiler-stop", cuProfilerStop},
    {"own-profiler", [] { start_own_profiler(false); }},
    {"hidden-profiler", [] { start_own_profiler(true); }},
    {"flush", [] { cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); }},
    {"push", [] { nvtxRangePushA(word()); }},
    {"pop", nvtxRangePop},
    {"pushes",
     [] {
       for (int left = number(); left > 0; --left) nvtxRangePushA("deep");
     }},
    {"nvtx", use_nvtx},
    {"fork", fork_child},
    {"wait",
     [] {
       for (int status = 0; wait(&status) > 0;) status == 0 ? void() : std::exit(72);
     }},
    {"exec",
     [] {
       const char* path = word();
       execv(path, next_word - 1);
     }},
    {"sleep", [] { usleep(number() * 1000); }},
    {"shell", [] { std::system(word()) == 0 ? void() : std::exit(73); }},  // NOLINT(bugprone-command-processor)
    {"print", [] { std::printf("%s\n", word()); }},
    {"close-all",
     [] {
       for (int descriptor = 3; descriptor < 256; ++descriptor) close(descriptor);
     }},
    {"exit", [] { std::exit(number()); }},
    {"_exit", [] { _exit(number()); }},
    {"abort", std::abort},
    {"crash", [] { *static_cast<volatile int*>(dlsym(RTLD_DEFAULT, "no such symbol")) = 1; }},
    {"signal", [] { kill(getpid(), number()); }},
    {"signal-parent", [] { kill(getppid(), number()); }},
    {"default", [] { std::signal(number(), SIG_DFL); }},
    {"last-word", die_unless_handled_before},
    {"execl", [] { execl("/bin/sh", "sh", "-c", word(), nullptr); }},
    {"chain", chain_to_earlier_handler},
};

}  // namespace

int main(int, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  for (next_word = argv + 1; *next_word != nullptr;) kActions.at(word())();
}
