// Rasterises SVG pictures, with librsvg.
#pragma once

#include <sinew/hal/image.hpp>

namespace sinew::hal {

/// Stretches an SVG picture to a size. It reads no other file. Throws InputError if the picture is
/// bad, which is then called `file`, or if librsvg is not installed.
Image render_svg(std::string_view text, int width, int height, const std::string& file);

}  // namespace sinew::hal
