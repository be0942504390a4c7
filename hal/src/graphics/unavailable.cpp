// Takes the place of the files that need Cairo, libpng and TurboJPEG in a build with
// SINEW_GRAPHICS=OFF. Whatever would make pixels throws InputError, just as it does when one of
// those libraries is missing at run time.
#include "graphics/screen.hpp"

namespace sinew::hal {

constexpr const char* kNoGraphics = "Sinew was built with SINEW_GRAPHICS=OFF, so it cannot draw";

void Screen::flatten() { throw InputError(kNoGraphics); }
Image Screen::render() const { throw InputError(kNoGraphics); }
Image draw_face(bool /*happy*/) { throw InputError(kNoGraphics); }
Image load_image(const std::string& /*path*/) { throw InputError(kNoGraphics); }
Image decode_image(std::string_view /*bytes*/, std::string_view /*file*/) {
  throw InputError(kNoGraphics);
}

}  // namespace sinew::hal
