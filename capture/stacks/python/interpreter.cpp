#include "capture/stacks/python/interpreter.h"

#include <algorithm>
#include <string_view>

#include "capture/system/host.h"
#include "capture/system/linux/library.h"
#include "capture/system/linux/threads.h"
#include "support/error.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

// Bounded, since a forked child inherits the count of readers but not the readers.
constexpr int64_t kReadersLimitNs = system::kSecondNs;

Interpreter* the_interpreter = nullptr;  // a Python function that is written in C carries no pointer

void* symbol(const char* name) { return system::symbol_seen_from(static_cast<const void*>(&the_interpreter), name); }
uintptr_t address_of(const char* name) { return reinterpret_cast<uintptr_t>(symbol(name)); }

// Each of those that are used here is in the stable ABI.
template <class Function>
Function* api(const char* name) {
  return reinterpret_cast<Function*>(symbol(name));
}

// `version` is such as "3.12.4", or "3.14.0rc1".
const PythonLayout* layout_of(std::string_view version) {
  const auto* found = std::ranges::find_if(kPythonLayouts, [version](const PythonLayout& one) {
    return version.starts_with(formatted("3.{}.", one.minor));
  });
  const bool released = version.find_first_of("abr") == std::string_view::npos;
  return released && found != std::end(kPythonLayouts) ? found : nullptr;
}

}  // namespace

bool runs_python() { return symbol("Py_GetVersion") != nullptr; }

Interpreter::Interpreter() : thread_state_(api<void*()>("PyGILState_GetThisThreadState")) {
  for (const char* name : {"PyGILState_GetThisThreadState", "Py_GetVersion", "Py_IsInitialized", "Py_AddPendingCall",
                           "PyImport_ImportModule", "PyCFunction_NewEx", "PyObject_CallMethod", "Py_BuildValue",
                           "Py_DecRef", "PyErr_Clear"}) {
    if (symbol(name) == nullptr) throw Error("this process does not run CPython");
  }
  std::string_view version = api<const char*()>("Py_GetVersion")();
  version = version.substr(0, version.find(' '));
  build_ = {layout_of(version), address_of("PyCode_Type"), address_of("PyUnicode_Type"), address_of("PyBytes_Type")};
  if (build_.layout == nullptr)
    throw Error(formatted("it is Python {}, and Kerf reads the releases 3.9 to 3.14", version));
  uintptr_t type = 0;
  if (!system::copy_own_memory(build_.code_type + kTypeOffset, &type, sizeof type))
    throw Error("the system denies process_vm_readv, without which they cannot be read safely");
  if (type != address_of("PyType_Type"))
    throw Error(formatted("this Python {} is a free-threaded or reference-tracing build", version));
  the_interpreter = this;
}

// Python runs its pending calls, and then its exit functions, before it frees any thread's frames.
bool Interpreter::watch_for_shutdown() {
  if (watching_) return true;

  if (api<int()>("Py_IsInitialized")() == 0 ||
      api<int(int (*)(void*), void*)>("Py_AddPendingCall")(&register_exit_function, nullptr) != 0) {
    return false;
  }
  return watching_ = true;
}

// On Python's main thread, with the GIL.
int Interpreter::register_exit_function(void* /*unused*/) {
  constexpr int kNoArguments = 4;
  static constexpr auto kStop = [] {
    the_interpreter->close();
    system::wait_until(kReadersLimitNs, [] { return the_interpreter->readers_ == 0; });
  };
  static struct {
    const char* name;
    void* (*function)(void*, void*);
    int flags;
    const char* help;
  } method = {"kerf_stop_stacks",
              [](void*, void*) {
                kStop();
                return api<void*(const char*, ...)>("Py_BuildValue")("");
              },
              kNoArguments, nullptr};
  void* module = api<void*(const char*)>("PyImport_ImportModule")("atexit");
  void* function =
      module == nullptr ? nullptr : api<void*(void*, void*, void*)>("PyCFunction_NewEx")(&method, nullptr, nullptr);
  void* result = function == nullptr ? nullptr
                                     : api<void*(void*, const char*, const char*, ...)>("PyObject_CallMethod")(
                                           module, "register", "O", function);
  if (result == nullptr) {
    api<void()>("PyErr_Clear")();
    kStop();
  }
  for (void* object : {result, function, module}) api<void(void*)>("Py_DecRef")(object);
  return 0;
}

Interpreter::Reading::Reading(Interpreter& interpreter) : interpreter_(interpreter) {
  ++interpreter.readers_;
  if (interpreter.closed_) return;
  void* state = interpreter.thread_state_();
  if (state != nullptr && interpreter.watch_for_shutdown()) thread_state_ = reinterpret_cast<uintptr_t>(state);
}

}  // namespace kerf::capture
