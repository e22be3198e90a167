#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "format/container/compression.h"

namespace kerf::capture {

// What a buffer held, to be put back again and again. CUPTI's empty images are large and repeat themselves, so it is
// kept compressed. The program waits while it is put back, so that is done in slices, side by side.
class Snapshot {
 public:
  void take(std::span<const uint8_t> buffer);
  void restore(std::span<uint8_t> buffer);

 private:
  struct Slice {
    size_t start = 0;
    size_t size = 0;
    std::string frame;
    Decompressor decompressor;
  };

  std::array<Slice, 4> slices_;
};

}  // namespace kerf::capture
