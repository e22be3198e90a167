// A pretend GPU: one library that is both the CUDA driver and CUPTI, built on the real headers. It records only what
// was enabled, and misbehaves in the ways that the real ones do. Any source in this folder may add functions to it.
#pragma once

#include <cuda.h>
#include <cupti_activity.h>
#include <cupti_callbacks.h>

#include <cstdint>

namespace kerf::fake {

// What a CUfunction points to.
struct Function {
  const char* symbol;
  int64_t duration_ns = 1000;
  uint16_t registers = 16;
  int32_t static_shared_bytes = 0;
  int local_bytes = 0;  // which, as with the real CUPTI, no record shows
  bool faults = false;
};

// The value of the variable FAKE_<name>, by which a test chooses the misbehaviour.
int64_t knob(const char* name, int64_t otherwise = 0);

int64_t now_ns();
CUcontext current_context();
uint32_t device_of(CUcontext context);
uint32_t id_of(CUcontext context);
uint32_t id_of(CUstream stream);

// Calls the subscriber, if it has enabled this callback.
void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);

// One API call, for its lifetime: callbacks at both ends and a record. One made inside another has no record, and
// shares its correlation.
class Call {
 public:
  Call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* parameters = nullptr,
       const char* symbol = nullptr);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  uint32_t correlation() const { return data_.correlationId; }
  CUresult result = CUDA_SUCCESS;

 private:
  CUpti_CallbackDomain domain_;
  CUpti_CallbackId id_;
  CUpti_CallbackData data_{};
  uint64_t scratch_ = 0;
  int64_t start_ns_ = 0;
  bool outermost_;
};

bool is_enabled(CUpti_ActivityKind kind);
// A time of now_ns() on the clock that CUPTI was told to use.
uint64_t timestamp(int64_t time_ns);

// Appends a record to this thread's buffer, if its kind is enabled.
void add_record(const void* record);
// The same for GPU work. Its record is marked unfinished, with no times, until a flush finds it finished; and unless
// that flush is forced, all the work launched before it too.
void add_work(const void* record, int64_t start_ns, int64_t end_ns);
// As a device fault does.
void lose_timestamps();

}  // namespace kerf::fake

// What programs do through the CUDA runtime, or through calls too elaborate to pretend.
extern "C" {
CUresult fake_launch(const kerf::fake::Function* function, unsigned blocks, CUstream stream);
void fake_launch_on_helper(const kerf::fake::Function* function);  // a new thread, which it waits for
CUresult fake_synchronize();
void fake_launch_cooperatively(const kerf::fake::Function* function);
void fake_get_device();
void fake_set_device(int ordinal);
void fake_reset();
void fake_copy(CUpti_ActivityMemcpyKind kind, CUpti_ActivityMemoryKind from, CUpti_ActivityMemoryKind to, size_t bytes);
void fake_memset(size_t bytes);
void fake_allocate(uint64_t address, size_t bytes, bool release);
void fake_migrate(size_t bytes);
void fake_capture_node(const kerf::fake::Function* function);
void fake_instantiate_graph(unsigned flags);
void fake_overhead(CUpti_ActivityOverheadKind kind);
void fake_launch_graph();
}
