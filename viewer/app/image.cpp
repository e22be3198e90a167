#include "viewer/app/image.h"

#include <imgui.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace kerf::view {
namespace {

// Corners are snapped to a fine grid, on which the edge tests are exact: no pixel is then painted twice or missed
// where two triangles meet.
constexpr int64_t kSubpixels = 256;

struct Point {
  int64_t x, y;
};

int64_t edge(Point a, Point b, Point p) { return (b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x); }

// Only the font atlas is ever used, and it is white throughout.
float coverage(const ImTextureData& texture, ImVec2 uv) {
  const float x = uv.x * static_cast<float>(texture.Width) - 0.5F;
  const float y = uv.y * static_cast<float>(texture.Height) - 0.5F;
  const float left = std::floor(x);
  const float top = std::floor(y);
  const auto at = [&](int dx, int dy) -> float {
    const int column = std::clamp(static_cast<int>(left) + dx, 0, texture.Width - 1);
    const int row = std::clamp(static_cast<int>(top) + dy, 0, texture.Height - 1);
    return texture.Pixels[(row * texture.Width + column + 1) * texture.BytesPerPixel - 1];
  };
  const auto along = [&](int dy) { return at(0, dy) + (at(1, dy) - at(0, dy)) * (x - left); };
  return (along(0) + (along(1) - along(0)) * (y - top)) / 255;
}

void paint_triangle(Image& image, std::array<ImDrawVert, 3> corners, ImVec2 scale, ImVec4 clip,
                    const ImTextureData& texture) {
  std::array<Point, 3> p{};
  for (size_t i = 0; i < 3; ++i) {
    const ImVec2 at = corners[i].pos * scale * kSubpixels;
    p[i] = {std::llround(std::clamp(at.x, -1e9F, 1e9F)), std::llround(std::clamp(at.y, -1e9F, 1e9F))};
  }
  if (edge(p[0], p[1], p[2]) < 0) {
    std::swap(p[1], p[2]);
    std::swap(corners[1], corners[2]);
  }
  const auto area = static_cast<float>(edge(p[0], p[1], p[2]));
  if (area == 0) return;
  const auto [low_x, high_x] = std::minmax({p[0].x, p[1].x, p[2].x});
  const auto [low_y, high_y] = std::minmax({p[0].y, p[1].y, p[2].y});
  const int64_t left = std::max({low_x / kSubpixels, static_cast<int64_t>(clip.x), int64_t{0}});
  const int64_t top = std::max({low_y / kSubpixels, static_cast<int64_t>(clip.y), int64_t{0}});
  const int64_t right = std::min({high_x / kSubpixels + 1, static_cast<int64_t>(clip.z), int64_t{image.width}});
  const int64_t bottom = std::min({high_y / kSubpixels + 1, static_cast<int64_t>(clip.w), int64_t{image.height}});
  std::array<int64_t, 3> least{};  // 0 for an edge that owns the pixels exactly on it, else 1
  std::array<ImVec4, 3> colours;
  for (size_t i = 0; i < 3; ++i) {
    const Point a = p[(i + 1) % 3];
    const Point b = p[(i + 2) % 3];
    least[i] = a.y > b.y || (a.y == b.y && a.x < b.x) ? 0 : 1;
    colours[i] = ImGui::ColorConvertU32ToFloat4(corners[i].col);
  }
  const bool textured = corners[0].uv != corners[1].uv || corners[0].uv != corners[2].uv;
  for (int64_t y = top; y < bottom; ++y) {
    for (int64_t x = left; x < right; ++x) {
      const Point centre = {x * kSubpixels + kSubpixels / 2, y * kSubpixels + kSubpixels / 2};
      const std::array inside = {edge(p[1], p[2], centre), edge(p[2], p[0], centre), edge(p[0], p[1], centre)};
      if (inside[0] < least[0] || inside[1] < least[1] || inside[2] < least[2]) continue;
      const float u = static_cast<float>(inside[1]) / area;
      const float v = static_cast<float>(inside[2]) / area;
      const auto blend = [&](auto a, auto b, auto c) { return a + (b - a) * u + (c - a) * v; };
      float alpha = blend(colours[0].w, colours[1].w, colours[2].w);
      if (textured) alpha *= coverage(texture, blend(corners[0].uv, corners[1].uv, corners[2].uv));
      uint8_t* pixel = &image.rgb[3 * static_cast<size_t>(y * image.width + x)];
      for (const auto channel : {&ImVec4::x, &ImVec4::y, &ImVec4::z}) {
        const float value = 255 * blend(colours[0].*channel, colours[1].*channel, colours[2].*channel);
        const float below = *pixel;
        *pixel++ = static_cast<uint8_t>(std::clamp(below + (value - below) * alpha + 0.5F, 0.0F, 255.0F));
      }
    }
  }
}

}  // namespace

Image rasterize(const ImDrawData& frame) {
  const ImVec2 scale = frame.FramebufferScale;
  Image image = {static_cast<int>(std::lround(frame.DisplaySize.x * scale.x)),
                 static_cast<int>(std::lround(frame.DisplaySize.y * scale.y))};
  image.rgb.resize(size_t{3} * image.width * image.height);
  for (const ImDrawList* list : frame.CmdLists) {
    for (const ImDrawCmd& command : list->CmdBuffer) {
      if (command.UserCallback != nullptr || command.TexRef._TexData == nullptr) continue;
      const ImVec4 clip = command.ClipRect * ImVec4(scale.x, scale.y, scale.x, scale.y);
      const ImDrawVert* vertices = list->VtxBuffer.Data + command.VtxOffset;
      const ImDrawIdx* index = list->IdxBuffer.Data + command.IdxOffset;
      for (unsigned i = 0; i + 2 < command.ElemCount; i += 3) {
        paint_triangle(image, {vertices[index[i]], vertices[index[i + 1]], vertices[index[i + 2]]}, scale, clip,
                       *command.TexRef._TexData);
      }
    }
  }
  return image;
}

}  // namespace kerf::view
