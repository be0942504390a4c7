// The controller's screen.
#pragma once

#include <memory>
#include <sinew/hal/device.hpp>
#include <sinew/hal/image.hpp>
#include <vector>

namespace sinew::hal {

struct DisplayChange;

/// Drawing calls are only recorded, and never wait. redraw() or show_live() puts them on the
/// screen. From the bottom up, the screen holds the background, the image, the shapes and the
/// labels. Its memory is bounded however much is drawn. x runs right and y down, in pixels.
class Display : public Device {
 public:
  static constexpr std::string_view kKind = "display";
  static constexpr int kWidth = kScreenWidth;
  static constexpr int kHeight = kScreenHeight;
  static constexpr int kLabelSize = 20;
  /// More labels than this would cover the screen several times. A further one pushes out the
  /// oldest.
  static constexpr std::size_t kMostLabels = 1024;
  /// A label is cut here, far beyond the edge of the screen.
  static constexpr std::size_t kMostLabelBytes = 1024;

  explicit Display(std::string port = "display");
  ~Display() override;

  void set_background(Color color);
  /// The pen of the shapes and labels that follow. At first black, and 1 pixel wide.
  void set_pen_color(Color color);
  void set_pen_width(int width);

  /// Replaces a label at the same place. A size below 1 means kLabelSize.
  void add_label(std::string_view text, int x, int y, int size = kLabelSize);
  void remove_labels();

  void draw_point(int x, int y);
  void draw_line(int x1, int y1, int x2, int y2);
  void draw_rectangle(int x, int y, int width, int height, bool filled = false);
  /// About the centre (x, y).
  void draw_ellipse(int x, int y, int radius_x, int radius_y, bool filled = false);
  /// Part of the ellipse within a rectangle. Degrees count anticlockwise from three o'clock.
  void draw_arc(int x, int y, int width, int height, int start, int span);

  /// Removes everything, and restores the background and the pen.
  void clear();

  /// Shows what has been drawn, and waits until it is on the screen. Throws DeviceError.
  void redraw();
  /// Shows what has been drawn, and from now until stop() each change by itself, as TRIK's runtime
  /// does. It does not wait, and so reports no failure.
  void show_live();
  /// Fits the image to the screen, and redraws. Throws DeviceError unless it has as many pixels as
  /// its sides say.
  void show_image(Image image);
  /// Draws a face in place of the image, and redraws.
  void show_face(bool happy);

  /// What the screen last showed: kWidth by kHeight, and opaque. Pixels are made only here, which
  /// takes a few milliseconds. Like all that makes pixels, it throws InputError without Cairo.
  [[nodiscard]] Image frame() const;
  /// The labels of that frame, oldest first.
  [[nodiscard]] std::vector<Label> labels() const;
  /// The labels that still wait for a redraw.
  [[nodiscard]] std::vector<Label> pending_labels() const;
  /// True from a redraw or show_live() until stop().
  [[nodiscard]] bool visible() const;

  /// Hides the drawing until the next redraw.
  void stop() noexcept override;
  /// Clears it, and the last frame too.
  void restore() noexcept override;

 protected:
  /// Puts frame() on a screen, and may wait. Several tasks may be in here at once.
  virtual void present() {}
  /// Schedules the same, without waiting. It must not call the display.
  virtual void present_soon() noexcept {}
  /// Takes the drawing off the screen, without waiting.
  virtual void conceal() noexcept {}
  /// Called for each label as it is added, unless the same label is already there, or was there at
  /// the last redraw and has only been cleared since. It must not wait, or call the display.
  virtual void label_added(const Label& /*label*/) {}
  /// Called after each change to the drawing, or to what the screen shows, under the same rules.
  virtual void changed(const DisplayChange& /*change*/) {}

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sinew::hal
