#include <png.h>

#include "support/error.h"
#include "support/output_file.h"
#include "viewer/app/image.h"

namespace kerf::view {

void write_png(const Image& image, const std::filesystem::path& path) {
  png_image header{};
  header.version = PNG_IMAGE_VERSION;
  header.width = static_cast<png_uint_32>(image.width);
  header.height = static_cast<png_uint_32>(image.height);
  header.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&header, bytes.data(), &size, 0, image.rgb.data(), 0, nullptr) == 0) {
    throw Error(std::string("the picture cannot be encoded: ") + header.message);
  }
  OutputFile file(path, OutputFile::Existing::replace);
  file.write(std::string_view(bytes).substr(0, size));
  file.commit();
}

}  // namespace kerf::view
