// Which launches are profiled.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "capture/counter_request.h"
#include "format/model/sites.h"

namespace kerf::capture {

// A POSIX extended regular expression, from the C library, since a GPU box need have no other.
class Pattern {
 public:
  // Throws Error for one that is not valid. \d, which people expect, works too.
  explicit Pattern(const std::string& expression);
  ~Pattern();

  bool found_in(const std::string& text) const;

 private:
  struct Compiled;
  std::unique_ptr<Compiled> compiled_;
};

// What makes launches alike.
struct LaunchKey {
  std::string symbol;
  uintptr_t context = 0;
  uint32_t code = 0;  // as in KernelSite
  Dim3 grid;
  Dim3 block;
  uint32_t shared_bytes = 0;

  auto operator<=>(const LaunchKey&) const = default;
};

class Selection {
 public:
  struct Choice {
    uint32_t kind = 0;      // numbers the distinct keys, in order of first launch
    bool eligible = false;  // it has the name and is in the range that were asked for
    bool chosen = false;    // it is to be profiled
  };

  explicit Selection(const CounterRequest& request);

  // Call it for every launch, in order.
  Choice consider(const LaunchKey& key, bool in_range);
  bool saw_launches() const { return !kinds_.empty(); }
  // Those that were eligible.
  uint64_t launches_of(uint32_t kind) const { return launches_[kind]; }

 private:
  struct Kind {
    uint32_t number = 0;
    bool name_matches = false;
    bool chosen = false;
  };

  Pattern pattern_;
  int64_t skip_;
  int64_t count_;
  int64_t eligible_ = 0;
  std::map<LaunchKey, Kind> kinds_;
  std::vector<uint64_t> launches_;
};

// Whether the name is that of a communication library's kernel, which waits for its peers.
bool named_as_communication(std::string_view symbol);

}  // namespace kerf::capture
