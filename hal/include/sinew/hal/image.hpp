// Colours and pictures, for the display, the camera and the floor.
#pragma once

#include <cstdint>
#include <optional>
#include <sinew/hal/input_file.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace sinew::hal {

struct Color {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;
  std::uint8_t alpha = 255;

  /// From 0xRRGGBB; higher bits are ignored.
  static constexpr Color from_rgb(std::uint32_t rgb) noexcept {
    return {static_cast<std::uint8_t>(rgb >> 16), static_cast<std::uint8_t>(rgb >> 8),
            static_cast<std::uint8_t>(rgb)};
  }
  [[nodiscard]] constexpr std::uint32_t rgb() const noexcept {
    return std::uint32_t{red} << 16 | std::uint32_t{green} << 8 | blue;
  }
  bool operator==(const Color&) const = default;
};

inline constexpr Color kBlack{0, 0, 0};
inline constexpr Color kWhite{255, 255, 255};

/// Reads an SVG colour name or "darkYellow" in any case, "#RGB", "#RRGGBB" or "#AARRGGBB".
[[nodiscard]] std::optional<Color> parse_color(std::string_view text);

/// The size of the controller's screen, in pixels.
inline constexpr int kScreenWidth = 240;
inline constexpr int kScreenHeight = 320;

/// A line or more of text on the screen.
struct Label {
  std::string text{};
  /// Its top left corner.
  int x = 0;
  int y = 0;
  /// The height of the font, in pixels.
  int size = 0;
  Color color{};
  bool operator==(const Label&) const = default;
};

struct Image {
  /// Cairo's limit.
  static constexpr int kLongestSide = 32'767;

  int width = 0;
  int height = 0;
  /// 0xAARRGGBB, by rows from the top. The colours are already multiplied by the alpha.
  std::vector<std::uint32_t> pixels{};

  [[nodiscard]] Color at(int x, int y) const {
    const int index = y * width + x;
    return Color::from_rgb(pixels.at(static_cast<std::size_t>(index)));
  }
};

/// Reads a PNG or JPEG file of up to 16 MiB and 32 megapixels. Throws InputError.
[[nodiscard]] Image load_image(const std::string& path);
/// The same from memory. `file` is the name to use in errors.
[[nodiscard]] Image decode_image(std::string_view bytes, std::string_view file);

}  // namespace sinew::hal
