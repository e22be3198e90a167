#include "capture/launcher/remote/frames.h"

#include "support/error.h"

namespace kerf::capture {
namespace {

constexpr size_t kFrameHeaderBytes = 5;
constexpr size_t kMaxFrameBytes = size_t{16} << 20;  // more than any system allows a command line

}  // namespace

std::string encode_frame(FrameKind kind, std::string_view bytes) {
  std::string frame(1, static_cast<char>(kind));
  for (int shift = 0; shift < 32; shift += 8) frame += static_cast<char>(bytes.size() >> shift);
  return frame += bytes;
}

std::optional<Frame> FrameReader::next() {
  if (waiting_.size() < kFrameHeaderBytes) return std::nullopt;
  const auto kind = static_cast<FrameKind>(waiting_[0]);
  size_t size = 0;
  for (size_t i = kFrameHeaderBytes - 1; i > 0; --i) size = size << 8 | static_cast<unsigned char>(waiting_[i]);
  if (kind < FrameKind::request || kind > FrameKind::status || size > kMaxFrameBytes) {
    throw Error("something else wrote into the ssh connection, such as a background job of a login script");
  }
  if (waiting_.size() < kFrameHeaderBytes + size) return std::nullopt;
  Frame frame{kind, waiting_.substr(kFrameHeaderBytes, size)};
  waiting_.erase(0, kFrameHeaderBytes + size);
  return frame;
}

}  // namespace kerf::capture
