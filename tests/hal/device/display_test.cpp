#include "../helpers.hpp"
#include "support/child.hpp"
#include "support/folder.hpp"

namespace sinew::hal {
namespace {

int count_pixels(const Image& image, Color color) {
  return static_cast<int>(std::ranges::count(image.pixels, 0xFF000000 | color.rgb()));
}

PLAIN_TEST(Color, ReadsNamesInAnyCaseAndHexDigits) {
  EXPECT_EQ(parse_color(" DarkGreen "), (Color{0, 100, 0}));
  EXPECT_EQ(parse_color("darkYellow"), (Color{128, 128, 0}));
  EXPECT_EQ(parse_color("#1a2B3c"), (Color{0x1A, 0x2B, 0x3C}));
  EXPECT_EQ(parse_color("#801a2b3c"), (Color{0x1A, 0x2B, 0x3C, 0x80}));
  EXPECT_EQ(parse_color("#f80"), (Color{255, 0x88, 0}));
  for (const char* const bad : {"", "#", "#12345", "#-12345", "#12345g", "reddish", "zzz"}) {
    EXPECT_FALSE(parse_color(bad)) << bad;
  }
}

PLAIN_TEST(Display, ShowsNothingNewBeforeARedraw) {
  Display display;
  display.set_background(kBlue);
  display.set_pen_color(kRed);
  display.draw_point(3, 4);
  EXPECT_EQ(count_pixels(display.frame(), kBlue), 0);
  display.redraw();
  display.clear();
  display.draw_point(5, 6);
  EXPECT_EQ(display.frame().at(3, 4), kRed);
  EXPECT_EQ(count_pixels(display.frame(), kBlue), 240 * 320 - 1);
  display.redraw();
  EXPECT_EQ(display.frame().at(5, 6), kBlack);
  EXPECT_EQ(count_pixels(display.frame(), kRed), 0);
}

PLAIN_TEST(Display, ALiveOneShowsEachChangeUntilItIsStopped) {
  Display display;
  display.show_live();
  display.draw_point(3, 4);
  display.add_label("up", 50, 50);
  EXPECT_EQ(display.frame().at(3, 4), kBlack);
  EXPECT_TRUE(display.visible() && display.pending_labels().empty());
  display.stop();
  display.add_label("down", 50, 50);
  EXPECT_FALSE(display.visible());
  EXPECT_EQ(display.labels().at(0).text, "up");
}

PLAIN_TEST(Display, DrawsEachShapeOnItsOwnPixels) {
  const auto drawn = [](auto draw) {
    Display display;
    draw(display);
    display.redraw();
    return display.frame();
  };
  const auto ink = [&](auto draw) { return count_pixels(drawn(draw), kBlack); };
  EXPECT_EQ(ink([](Display& d) { d.draw_line(10, 5, 19, 5); }), 10);
  EXPECT_EQ(ink([](Display& d) { d.draw_rectangle(10, 10, 4, 2); }), 12);
  EXPECT_EQ(ink([](Display& d) { d.draw_rectangle(10, 10, 4, 2, true); }), 15);
  EXPECT_EQ(ink([](Display& d) { d.set_pen_width(5), d.draw_point(10, 10); }), 25);
  EXPECT_NEAR(ink([](Display& d) { d.draw_ellipse(100, 100, 40, 20, true); }), 2608, 30);

  const Image arc = drawn([](Display& d) { d.draw_arc(0, 0, 100, 100, 0, 100); });
  EXPECT_EQ(arc.at(50, 0), kBlack);
  EXPECT_NE(arc.at(50, 100), kBlack);
  EXPECT_NE(arc.at(0, 50), kBlack);
}

PLAIN_TEST(Display, KeepsEveryShapeOfAnEndlessDrawing) {
  Display display;
  for (int i = 0; i < 5000; ++i) {
    display.draw_point(i % 240, i / 240);
    if (i % 7 == 0) display.redraw();
  }
  display.redraw();
  EXPECT_EQ(count_pixels(display.frame(), kBlack), 5000);
}

PLAIN_TEST(Display, ALabelReplacesTheOneInItsPlaceAndTheirNumberIsBounded) {
  Display display;
  display.add_label("old", 10, 20);
  display.set_pen_color(kRed);
  display.add_label("Привет", 10, 20, 40);
  display.redraw();
  EXPECT_EQ(display.labels(), (std::vector<Label>{{"Привет", 10, 20, 40, kRed}}));
  EXPECT_GT(count_pixels(display.frame(), kRed), 200);
  for (int y = 0; y < 2000; ++y) display.add_label("x", 0, y);
  display.redraw();
  EXPECT_EQ(display.labels().size(), Display::kMostLabels);
  EXPECT_EQ(display.labels().back().y, 1999);
}

PLAIN_TEST(Display, NoValueSpoilsWhatIsDrawnAfterIt) {
  Display display;
  for (const int n : {0, -1, std::numeric_limits<int>::min(), std::numeric_limits<int>::max()}) {
    display.set_pen_width(n);
    display.draw_line(n, 0, 1, n);
    display.draw_rectangle(n, n, n, n, true);
    display.draw_ellipse(1, 1, n, n);
    display.draw_arc(n, n, n, n, n, n);
    display.add_label(std::string("\xFF\xEF\xBF\xBF\0\n", 6), n, n, n);
  }
  display.set_pen_color(kRed);
  display.add_label("M", 100, 100, 100);
  display.redraw();
  EXPECT_GT(count_pixels(display.frame(), kRed), 500);
}

PLAIN_TEST(Display, FitsAnImageToTheScreen) {
  Display display;
  display.show_image({1, 1, {0xFF0000FF}});
  EXPECT_EQ(count_pixels(display.frame(), kBlue), 240 * 240);
  EXPECT_THROW(display.show_image({2, 2, {0}}), DeviceError);
  display.show_face(true);
  const Image happy = display.frame();
  display.show_face(false);
  EXPECT_NE(display.frame().pixels, happy.pixels);
}

#ifdef ROBOT_APPROACH
PLAIN_TEST(Drawing, ItsLibrariesAreNeededOnlyToDrawAndAMissingOneIsNamed) {
  const test::Folder folder;
  for (const char* const name : {"libcairo.so.2", "libpng16.so.16", "libturbojpeg.so.0"}) {
    folder.write(name, "");
  }
  const test::ChildOptions spoilt{
      .environment = {"LD_LIBRARY_PATH=" + folder / "", test::kNoSleepAtExit}};
  EXPECT_EQ(test::run_child({ROBOT_APPROACH}, spoilt).status, 0);
  const test::ChildResult over_paint =
      test::run_child({ROBOT_FOLLOW_LINE, SINEW_EXAMPLE_WORLDS "/line.xml"}, spoilt);
  EXPECT_CONTAINS(over_paint.err,
                  "port A5: " + folder / "libcairo.so.2: file too short; install Cairo");
}
#endif

}  // namespace
}  // namespace sinew::hal
