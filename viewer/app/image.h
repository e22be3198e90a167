#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

struct ImDrawData;

namespace kerf::view {

struct Image {
  int width = 0;
  int height = 0;
  std::vector<uint8_t> rgb;  // rows from the top
};

// Paints a frame on the CPU, for pictures without a display. Its textures must still hold their pixels.
//
// Each triangle is filled by testing the centres of the pixels in its bounding box against its three edges. The same
// three numbers, divided by its area, weigh its corners' colours and texture coordinates. A centre that lies exactly on
// an edge belongs to the triangle only if that is a top or left edge, as on a GPU.
Image rasterize(const ImDrawData& frame);

// Replaces the file. Throws Error.
void write_png(const Image& image, const std::filesystem::path& path);

}  // namespace kerf::view
