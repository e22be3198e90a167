#include "capture/counters/hardware/snapshot.h"

#include <algorithm>
#include <future>
#include <memory>
#include <vector>

#include "capture/system/linux/threads.h"
#include "support/error.h"

namespace kerf::capture {
namespace {

constexpr size_t kLeastSliceBytes = size_t{1} << 20;  // a smaller one is not worth a thread

}  // namespace

void Snapshot::take(std::span<const uint8_t> buffer) {
  constexpr int kLevel = 3;  // the lowest whose window reaches back over a whole launch's share of an image
  Compressor compressor(kLevel);
  const size_t share = std::max(kLeastSliceBytes, buffer.size() / slices_.size() + 1);
  size_t start = 0;
  for (Slice& slice : slices_) {
    slice.start = start;
    slice.size = std::min(share, buffer.size() - start);
    slice.frame = compressor.compress({reinterpret_cast<const char*>(buffer.data()) + start, slice.size});
    slice.frame.shrink_to_fit();
    start += slice.size;
  }
}

void Snapshot::restore(std::span<uint8_t> buffer) {
  if (buffer.size() != slices_.back().start + slices_.back().size) throw Error("CUPTI's buffer has changed its size");
  std::vector<std::future<bool>> results;
  results.reserve(slices_.size());
  for (Slice& slice : slices_) {
    if (slice.size == 0) break;
    const auto result = std::make_shared<std::promise<bool>>();
    results.push_back(result->get_future());
    const auto job = [result, &slice, place = std::as_writable_bytes(buffer.subspan(slice.start, slice.size))] {
      result->set_value(slice.decompressor.decompress(slice.frame, place));
    };
    if (slice.start + slice.size == buffer.size()) {
      job();
      break;
    }
    try {
      system::start_thread("kerf-restore", job);
    } catch (const Error&) {
      job();
    }
  }
  bool whole = true;
  for (std::future<bool>& result : results) whole = result.get() && whole;
  if (!whole) throw Error("cannot empty CUPTI's buffer");
}

}  // namespace kerf::capture
