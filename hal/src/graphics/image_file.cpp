// Decodes PNG and JPEG pictures, with libpng and TurboJPEG.
#include <png.h>
#include <turbojpeg.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <sinew/hal/image.hpp>

#include "graphics/shared_library.hpp"

namespace sinew::hal {
namespace {

constexpr SharedLibrary kLibpng{"libpng16.so.16", "libpng to read a PNG picture"};
SINEW_IMPORT(kLibpng, png_image_begin_read_from_memory);
SINEW_IMPORT(kLibpng, png_image_finish_read);
SINEW_IMPORT(kLibpng, png_image_free);
static_assert(PNG_LIBPNG_VER_SONUM == 16, "the headers must be those of the library named above");

constexpr SharedLibrary kTurboJpeg{"libturbojpeg.so.0", "TurboJPEG to read a JPEG picture"};
SINEW_IMPORT(kTurboJpeg, tjDecompress2);
SINEW_IMPORT(kTurboJpeg, tjDecompressHeader3);
SINEW_IMPORT(kTurboJpeg, tjDestroy);
SINEW_IMPORT(kTurboJpeg, tjGetErrorStr2);
SINEW_IMPORT(kTurboJpeg, tjInitDecompress);

constexpr std::size_t kLimitInMib = 16;
/// A field of 3 by 2 m at 2 pixels to the millimetre is 24 million.
constexpr std::uint64_t kMostPixels = 32'000'000;

static_assert(std::endian::native == std::endian::little, "pixels are decoded as B, G, R, A");

[[noreturn]] void refuse(std::string_view file, const std::string& cause) {
  throw InputError(std::string(file) + ": " + cause);
}

Image checked_blank(std::uint64_t width, std::uint64_t height, std::string_view file) {
  if (std::max(width, height) > Image::kLongestSide || width * height > kMostPixels) {
    refuse(file, "a picture of " + std::to_string(width) + " by " + std::to_string(height) +
                     " is larger than the limit of 32 megapixels, or 32767 on a side");
  }
  return {static_cast<int>(width), static_cast<int>(height),
          std::vector<std::uint32_t>(static_cast<std::size_t>(width * height))};
}

std::uint32_t premultiplied(std::uint32_t pixel) {
  const std::uint32_t alpha = pixel >> 24;
  if (alpha == 255) return pixel;
  const auto channel = [&](int shift) {
    return ((pixel >> shift & 255) * alpha + 127) / 255 << shift;
  };
  return alpha << 24 | channel(16) | channel(8) | channel(0);
}

Image decode_png(std::string_view bytes, std::string_view file) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  const auto check = [&](int succeeded) {
    if (succeeded == 0) refuse(file, std::string("bad PNG: ") + png.message);
  };
  check(png_image_begin_read_from_memory(&png, bytes.data(), bytes.size()));
  const std::unique_ptr<png_image, decltype(png_image_free)&> reading(&png, png_image_free);
  Image image = checked_blank(png.width, png.height, file);
  png.format = PNG_FORMAT_BGRA;
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  check(png_image_finish_read(&png, nullptr, image.pixels.data(), 0, nullptr));
  for (std::uint32_t& pixel : image.pixels) pixel = premultiplied(pixel);
  return image;
}

Image decode_jpeg(std::string_view bytes, std::string_view file) {
  const std::unique_ptr<void, decltype(tjDestroy)&> decoder(tjInitDecompress(), tjDestroy);
  const auto check = [&](int status) {
    if (status != 0) refuse(file, std::string("bad JPEG: ") + tjGetErrorStr2(decoder.get()));
  };
  const auto* const data = reinterpret_cast<const unsigned char*>(bytes.data());
  int width = 0;
  int height = 0;
  int ignored = 0;
  check(
      tjDecompressHeader3(decoder.get(), data, bytes.size(), &width, &height, &ignored, &ignored));
  Image image = checked_blank(static_cast<unsigned>(width), static_cast<unsigned>(height), file);
  check(tjDecompress2(decoder.get(), data, bytes.size(),
                      reinterpret_cast<unsigned char*>(image.pixels.data()), width, 0, height,
                      TJPF_BGRA, TJFLAG_LIMITSCANS));
  return image;
}

}  // namespace

Image decode_image(std::string_view bytes, std::string_view file) {
  if (bytes.starts_with("\x89PNG")) return decode_png(bytes, file);
  if (bytes.starts_with("\xFF\xD8")) return decode_jpeg(bytes, file);
  refuse(file, "this is neither a PNG nor a JPEG picture");
}

Image load_image(const std::string& path) {
  return decode_image(read_input_file(path, kLimitInMib), path);
}

}  // namespace sinew::hal
