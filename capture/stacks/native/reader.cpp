#include "capture/stacks/native/reader.h"

#include <algorithm>

#include "capture/stacks/native/cuda_frames.h"
#include "capture/stacks/native/unwind_cache.h"
#include "capture/stacks/stack_tree.h"
#include "capture/symbols.h"
#include "capture/system/host.h"
#include "capture/system/linux/library.h"
#include "capture/system/linux/local_socket.h"
#include "format/model/kernel_name.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

constexpr size_t kMaxStacks = size_t{1} << 16;
// The launcher may be reading a large program's debug information. The recorder goes on without it for a while.
constexpr int64_t kAnswerLimitNs = system::kSecondNs;
constexpr int64_t kRetryAfterNs = 3 * system::kSecondNs;

thread_local UnwindCache* this_threads_cache = nullptr;  // not an object, since a thread may make calls while it ends

class NativeReader final : public StackReader {
 public:
  explicit NativeReader(Session& session) : session_(session) {}

  StackId current() override {
    if (this_threads_cache == nullptr) thread_end_.set(this_threads_cache = new UnwindCache);
    return this_threads_cache->current([this](std::span<const uintptr_t> addresses) { return intern(addresses); });
  }
  FrameId frame_in(Part& part, StackId stack) override;
  void flush(Part& part) override;

 private:
  struct Place {
    const system::Module* module = nullptr;
    uintptr_t offset = 0;

    auto operator<=>(const Place&) const = default;
  };

  StackId intern(std::span<const uintptr_t> addresses);
  const std::vector<Symbol>* symbols_at(Place place);
  StackId name(StackId stack, Part& part);

  Session& session_;
  system::ThreadEnd thread_end_{[](void* cache) {
    delete static_cast<UnwindCache*>(cache);
    this_threads_cache = nullptr;
  }};
  std::atomic<uint64_t> refused_ = 0;

  std::mutex mutex_;
  std::map<std::pair<std::string, uintptr_t>, system::Module> modules_;
  std::unordered_map<uint64_t, StackId> by_hash_;
  std::deque<std::vector<Place>> stacks_{1};

  // The rest belongs to the recorder's thread.
  StackTree tree_{session_.settings().stack_source};
  std::vector<StackId> named_;  // in the tree
  std::map<Place, std::vector<Symbol>> symbols_;
  int64_t unanswered_until_ns_ = 0;
};

// The modules are looked up now, since they may be unloaded before the record comes.
StackId NativeReader::intern(std::span<const uintptr_t> addresses) {
  uint64_t hash = 0;
  for (const uintptr_t address : addresses) hash = mixed(hash, address);
  std::unique_lock lock(mutex_);
  if (const auto known = by_hash_.find(hash); known != by_hash_.end()) return known->second;
  if (stacks_.size() >= kMaxStacks) {
    ++refused_;
    return 0;
  }
  lock.unlock();
  const std::vector<system::Module> modules = system::modules_of(addresses);
  lock.lock();
  std::vector<Place>& places = stacks_.emplace_back();
  for (size_t i = 0; i < modules.size(); ++i) {
    const system::Module& module = modules[i];
    // A return address follows its call, and may belong to the next line.
    places.push_back(
        {&modules_.try_emplace({module.path, module.base}, module).first->second, addresses[i] - 1 - module.base});
  }
  return by_hash_[hash] = static_cast<StackId>(stacks_.size() - 1);
}

// Null while the launcher does not answer.
const std::vector<Symbol>* NativeReader::symbols_at(Place place) {
  if (const auto known = symbols_.find(place); known != symbols_.end()) return &known->second;
  if (system::now_ns() < unanswered_until_ns_) return nullptr;
  const system::Module& module = *place.module;
  const std::optional<std::string> answer =
      system::ask(session_.settings().symbol_socket,
                  encode_query({module.path, module.identity, place.offset, module.base != 0}), kAnswerLimitNs);
  if (answer) return &(symbols_[place] = decode_symbols(*answer));
  unanswered_until_ns_ = system::now_ns() + kRetryAfterNs;
  return nullptr;
}

StackId NativeReader::name(StackId stack, Part& part) {
  std::unique_lock lock(mutex_);
  const std::vector<Place>& places = stacks_[stack];
  lock.unlock();
  const auto outermost_tool = std::find_if(places.rbegin(), places.rend(),
                                           [](const Place& place) { return is_driver_or_tool(place.module->path); });
  std::vector<NamedFrame> frames;
  bool answered = true;
  for (const Place& place : std::span(outermost_tool.base(), places.end())) {
    const std::vector<Symbol>* symbols = symbols_at(place);
    answered = answered && symbols != nullptr;
    const std::string& path = place.module->path;
    if (symbols == nullptr || symbols->empty()) {
      frames.push_back(
          {formatted("{}+{:#x}", path.substr(path.rfind('/') + 1), place.offset + 1), path, 0, FrameKind::native});
      continue;
    }
    for (const Symbol& symbol : *symbols) {
      frames.push_back({symbol.function, symbol.file.empty() ? path : symbol.file, symbol.line, FrameKind::native,
                        symbol.source_is_current});
    }
  }
  drop_runtime_frames(frames);
  for (NamedFrame& frame : frames) frame.function = short_name(demangle(frame.function));
  if (places.size() == UnwindCache::kMaxDepth) frames.push_back({.function = kOuterFrames, .kind = FrameKind::native});
  const StackId named = tree_.add(mixed(stack, answered), std::move(frames));
  if (answered) return named_[stack] = named;
  part.diagnose(
      Severity::note, "no-symbols",
      "kerf-capture could not be reached from this process, or still reading debug information, so some frames "
      "have only a module and an offset");
  return named;
}

FrameId NativeReader::frame_in(Part& part, StackId stack) {
  if (stack >= named_.size()) named_.resize(stack + 1);
  if (stack == 0 || named_[stack] != 0) return tree_.frame_in(part, named_[stack]);
  std::optional<StackId> unanswered;
  if (system::now_ns() < unanswered_until_ns_) unanswered = tree_.find(mixed(stack, false));
  return tree_.frame_in(part, unanswered ? *unanswered : name(stack, part));
}

void NativeReader::flush(Part& part) {
  if (const uint64_t refused = refused_.exchange(0)) {
    part.diagnose(Severity::warning, "too-many-stacks",
                  "the program has over 65,536 distinct stacks, and further ones were left out", refused);
  }
}

}  // namespace

StackReader* make_native_reader(Session& session) { return new NativeReader(session); }

}  // namespace kerf::capture
