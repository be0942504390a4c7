// The table of `brick.display()`. As in TRIK's runtime, some calls make the drawing visible, and
// from then on every change appears without a redraw.
#include <strings.h>

#include <sinew/blocking.hpp>

#include "api/brick/devices.hpp"

namespace sinew::api {
namespace {

using hal::Display;

void add_label(Display& display, const std::string& text, int x, int y, std::optional<int> size) {
  display.add_label(text, x, y, size.value_or(Display::kLabelSize));
}

void remove_labels(Display& display) {
  display.remove_labels();
  display.show_live();
}

void redraw(Display& display) {
  display.redraw();
  display.show_live();
}

void set_background(Caller& caller, Display& display, const std::string& name) {
  display.set_background(color_named(caller, name));
  display.show_live();
}

void set_pen_color(Caller& caller, Display& display, const std::string& name) {
  display.set_pen_color(color_named(caller, name));
}

template <void (Display::*Draw)(int, int, int, int, bool)>
void draw_shape(Display& display, int x, int y, int width, int height, std::optional<bool> filled) {
  (display.*Draw)(x, y, width, height, filled.value_or(false));
}

void show_file(Caller& caller, Display& display, const std::string& name) {
  const std::optional<std::string> path = find_media(caller, name);
  if (!path) {
    // These two pictures are preinstalled on the robot, so programs use them without a file.
    const bool happy = name.ends_with("trik_smile_normal.png");
    if (happy || name.ends_with("trik_smile_sad.png")) return show_face(caller, happy);
    return caller.warn("showImage: there is no file \"" + name + '"');
  }
  // In virtual time the order of threads must not depend on the disk.
  const auto load = [&] { return hal::load_image(*path); };
  try {
    display.show_image(time_is_virtual() ? load() : blocking(load));
    display.show_live();
  } catch (const hal::InputError& error) {
    caller.warn(std::string("showImage: ") + error.what());
  }
}

void show_pixels(Caller& caller, Display& display, const std::vector<int>& numbers, int width,
                 int height, const std::string& format) {
  const bool is_grey = format == "grayscale8" || format == "greyscale8";
  const bool is_bytes = strcasecmp(format.c_str(), "rgb888") == 0;
  if (!is_grey && !is_bytes && strcasecmp(format.c_str(), "rgb32") != 0) {
    return caller.warn("show: \"" + format + "\" is not rgb32, rgb888 or grayscale8");
  }
  const std::size_t step = is_bytes ? 3 : 1;
  const std::int64_t count = std::int64_t{width} * height;
  if (width < 1 || height < 1 || std::cmp_less(numbers.size() / step, count)) {
    return caller.warn("show: " + std::to_string(numbers.size()) + " numbers do not make " +
                       std::to_string(width) + " by " + std::to_string(height) + " pixels of " +
                       format);
  }
  hal::Image image{width, height, std::vector<std::uint32_t>(static_cast<std::size_t>(count))};
  const int* next = numbers.data();
  for (std::uint32_t& pixel : image.pixels) {
    const int rgb = is_grey    ? (next[0] & 0xFF) * 0x010101
                    : is_bytes ? (next[0] & 0xFF) << 16 | (next[1] & 0xFF) << 8 | (next[2] & 0xFF)
                               : next[0];
    pixel = 0xFF000000 | static_cast<std::uint32_t>(rgb);
    next += step;
  }
  display.show_image(std::move(image));
  display.show_live();
}

constexpr auto kDisplay = table<Display>(                                                //
    bind<add_label>("addLabel", InDefinitionPass::skipped),                              //
    bind<remove_labels>("removeLabels", InDefinitionPass::skipped),                      //
    bind<redraw>("redraw", InDefinitionPass::skipped),                                   //
    bind<&Display::clear>("clear", InDefinitionPass::skipped),                           //
    bind<&Display::clear>("reset", InDefinitionPass::skipped),                           //
    bind<&Display::stop>("hide", InDefinitionPass::skipped),                             //
    bind<set_background>("setBackground", InDefinitionPass::skipped),                    //
    bind<set_pen_color>("setPainterColor", InDefinitionPass::skipped),                   //
    bind<&Display::set_pen_width>("setPainterWidth", InDefinitionPass::skipped),         //
    bind<&Display::draw_point>("drawPoint", InDefinitionPass::skipped),                  //
    bind<&Display::draw_line>("drawLine", InDefinitionPass::skipped),                    //
    bind<draw_shape<&Display::draw_rectangle>>("drawRect", InDefinitionPass::skipped),   //
    bind<draw_shape<&Display::draw_ellipse>>("drawEllipse", InDefinitionPass::skipped),  //
    bind<&Display::draw_arc>("drawArc", InDefinitionPass::skipped),                      //
    bind<refuse_graphics_widget>("graphicsWidget"),                                      //
    bind<show_file>("showImage", InDefinitionPass::skipped),                             //
    bind<show_pixels>("show", InDefinitionPass::skipped));

}  // namespace

Object get_display(Caller& caller) { return find_device(caller, kDisplay); }

void show_face(Caller& caller, bool happy) {
  if (auto* const display = caller.thread().robot().find<Display>()) {
    display->show_face(happy);
    display->show_live();
  }
}

void refuse_graphics_widget() {
  throw std::runtime_error(
      "graphicsWidget() is not supported: it is the Qt window of TRIK's own shell. Draw with "
      "brick.display()");
}

hal::Color color_named(Caller& caller, const std::string& name) {
  const std::optional<hal::Color> color = hal::parse_color(name);
  if (!color) caller.warn("black was used for the unknown colour \"" + name + '"');
  return color.value_or(hal::kBlack);
}

}  // namespace sinew::api
