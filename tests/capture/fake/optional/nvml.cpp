// An NVML whose one GPU is split by MIG. Its second instance is the fake driver's GPU 0, and it does not know GPU 1.
#include <cstdio>

namespace {

char gpu[] = "GPU-11111111-1111-1111-1111-111111111111";
char instance[] = "MIG-a0a0a0a0-a0a0-a0a0-a0a0-a0a0a0a0a0a0";
constexpr int kNotSupported = 3;

template <class Value>
int answer(Value* place, Value value) {
  *place = value;
  return 0;
}

}  // namespace

extern "C" {
int nvmlInit_v2() { return 0; }
int nvmlDeviceGetCount_v2(unsigned* count) { return answer(count, 1U); }
int nvmlDeviceGetHandleByIndex_v2(unsigned, char** handle) { return answer(handle, +gpu); }
int nvmlDeviceGetMaxMigDeviceCount(char*, unsigned* count) { return answer(count, 7U); }
int nvmlDeviceGetMigDeviceHandleByIndex(char*, unsigned index, char** handle) {
  return index == 1 ? answer(handle, +instance) : kNotSupported;
}
int nvmlDeviceGetUUID(char* handle, char* uuid, unsigned size) { return std::snprintf(uuid, size, "%s", handle) < 0; }
int nvmlDeviceGetClockInfo(const char* handle, int, unsigned* mhz) {
  return handle == gpu ? answer(mhz, 1410U) : kNotSupported;
}
}
