// SVG pictures.
#pragma once

#include <sinew/hal/image.hpp>

namespace sinew::hal {

/// Stretches an SVG picture to a size. It reads no other file. Throws InputError, which begins with
/// `file`, if the picture is bad or librsvg is not installed.
Image render_svg(std::string_view text, int width, int height, const std::string& file);

}  // namespace sinew::hal
