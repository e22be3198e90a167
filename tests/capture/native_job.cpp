// Launches on the fake GPU from all kinds of C++, and prints the lines that each launch should have, the innermost
// first.
#include <alloca.h>

#include <cstdio>
#include <cstring>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "tests/capture/fake/fake.h"

namespace {

thread_local std::string lines;

// Makes a call, with its line noted.
#define CALL(call)                                  \
  {                                                 \
    const std::string outer = lines;                \
    lines = ' ' + std::to_string(__LINE__) + outer; \
    call;                                           \
    lines = outer;                                  \
  }

const kerf::fake::Function* next_kernel() {
  static std::mutex mutex;
  static int count = 0;
  const std::lock_guard lock(mutex);
  const char* name =
      strdup(("k" + std::to_string(count++)).c_str());  // records point to it until the process has ended
  std::printf("%s%s\n", name, lines.c_str());
  return new kerf::fake::Function{name};
}

[[gnu::always_inline]] inline void launch() { CALL(fake_launch(next_kernel(), 1, nullptr)); }

void wander(std::mt19937& random, int depth);

[[gnu::noinline]] void with_large_frame(std::mt19937& random, int depth) {
  volatile char space[256] = {};
  CALL(wander(random, depth + space[7]));
}

[[gnu::noinline]] void with_varying_frame(std::mt19937& random, int depth) {
  const size_t size = 16 + random() % 8 * 64;
  auto* space = static_cast<volatile char*>(std::memset(alloca(size), 0, size));
  CALL(wander(random, depth + space[7]));
}

// Paths of one depth share their stack pointer, and differ only in a return address or two.
[[gnu::noinline]] void wander(std::mt19937& random, int depth) {
  const auto way = depth == 0 ? 4 : random() % 4;
  if (way == 0) CALL(wander(random, depth - 1));
  if (way == 1) CALL(wander(random, depth - 1));
  if (way == 2) CALL(with_large_frame(random, depth - 1));
  if (way == 3) CALL(with_varying_frame(random, depth - 1));
  if (way == 4) CALL(launch());
}

}  // namespace

int main() {
  fake_set_device(0);
  const auto work = [](unsigned seed) {
    std::mt19937 random(seed);
    for (int i = 0; i < 500; ++i) CALL(wander(random, i % 5));
  };
  std::thread first(work, 1);
  std::thread second(work, 2);
  first.join();
  second.join();
  fake_synchronize();
}
