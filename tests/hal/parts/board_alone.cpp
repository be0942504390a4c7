// Linked as with SINEW_SIMULATOR=OFF and SINEW_GRAPHICS=OFF. The display keeps its labels, and a
// request for pixels gives an error that names the option.
#include <sinew/hal/display.hpp>

int main() {
  sinew::hal::Display display;
  display.add_label("hello", 0, 0);
  display.redraw();
  try {
    static_cast<void>(display.frame());
  } catch (const sinew::hal::InputError& error) {
    const bool names_option = std::string(error.what()).find("SINEW_GRAPHICS") != std::string::npos;
    return names_option && display.labels().size() == 1 ? 0 : 1;
  }
  return 1;
}
