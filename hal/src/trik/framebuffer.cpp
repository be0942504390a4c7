// The display, as a Linux framebuffer. A frame takes long enough to delay a servo, so all drawing
// and writing happens on a worker of its own. Only that worker touches `saved_screen_`.
#include <fcntl.h>
#include <linux/fb.h>
#include <sinew/errno.h>
#include <unistd.h>

#include <algorithm>
#include <sinew/hal/display.hpp>

#include "trik/factories.hpp"

namespace sinew::hal::trik {
namespace {

/// The delay from a drawing call to the repaint of a live display. It gathers a burst of calls into
/// one frame, and at ten frames a second leaves most of the board's one core to the program.
constexpr Duration kRepaintDelay = std::chrono::milliseconds(100);

std::uint32_t to_field(std::uint8_t channel, const fb_bitfield& field) noexcept {
  return std::uint32_t{channel} >> (8 - field.length) << field.offset;
}

class BoardDisplay final : public Display {
 public:
  explicit BoardDisplay(std::string path)
      : file_(std::move(path), O_RDWR),
        restore_job_(worker_, [this] { restore_screen(); }),
        repaint_job_(worker_, [this] { repaint(); }) {
    fb_fix_screeninfo memory{};
    file_.control(FBIOGET_VSCREENINFO, &screen_, "cannot ask for its format");
    file_.control(FBIOGET_FSCREENINFO, &memory, "cannot ask for its layout");
    row_size_ = memory.line_length;
    pixel_size_ = screen_.bits_per_pixel / 8;
    const auto fits = [](const fb_bitfield& field) {
      return field.length >= 1 && field.length <= 8 && field.offset + field.length <= 32;
    };
    if (pixel_size_ < 2 || pixel_size_ > 4 || !fits(screen_.red) || !fits(screen_.green) ||
        !fits(screen_.blue) || (screen_.xoffset + screen_.xres) * pixel_size_ > row_size_) {
      file_.fail("it is not a true-colour screen", ENOTSUP);
    }
  }

  ~BoardDisplay() override {
    stop();  // so that a repaint that is still to come draws nothing
    const Shield shield;
    worker_.call([this] { restore_screen(); });
  }

 private:
  void present() override {
    try {
      worker_.call([this] { draw_frame(); });
    } catch (const std::runtime_error& failure) {
      throw error(failure.what());
    }
  }
  void present_soon() noexcept override { repaint_job_.post(0, kRepaintDelay); }
  void conceal() noexcept override { restore_job_.post(BusWorker::kUrgent); }

  void draw_frame() {
    if (!visible()) return;  // it was stopped while this was queued
    const std::uint32_t rows = std::min<std::uint32_t>(kHeight, screen_.yres);
    const std::uint32_t columns = std::min<std::uint32_t>(kWidth, screen_.xres);
    if (saved_screen_.empty()) {
      std::vector<std::uint8_t> before(rows * row_size_);
      check(pread(file_.get(), before.data(), before.size(), origin()), before.size());
      saved_screen_ = std::move(before);
    }
    const Image image = frame();
    std::vector<std::uint8_t> bytes = saved_screen_;
    for (std::size_t y = 0; y < rows; ++y) {
      std::uint8_t* out = &bytes[y * row_size_ + screen_.xoffset * pixel_size_];
      for (std::size_t x = 0; x < columns; ++x) {
        std::uint32_t pixel = encode(Color::from_rgb(image.pixels[y * kWidth + x]));
        for (std::size_t i = 0; i < pixel_size_; ++i, pixel >>= 8) {
          *out++ = static_cast<std::uint8_t>(pixel);
        }
      }
    }
    check(pwrite(file_.get(), bytes.data(), bytes.size(), origin()), bytes.size());
  }

  /// No caller waits for this, so a failure is dropped. The next redraw() reports it.
  void repaint() noexcept {
    try {
      draw_frame();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  /// Restores what was on the screen before the program drew. No caller waits, so a failure is
  /// dropped.
  void restore_screen() noexcept {
    if (saved_screen_.empty() ||
        pwrite(file_.get(), saved_screen_.data(), saved_screen_.size(), origin()) >= 0) {
      saved_screen_.clear();
    }
  }

  [[nodiscard]] std::uint32_t encode(Color color) const noexcept {
    const bool has_alpha = screen_.transp.length == 8 && screen_.transp.offset <= 24;
    return to_field(color.red, screen_.red) | to_field(color.green, screen_.green) |
           to_field(color.blue, screen_.blue) |
           (has_alpha ? to_field(color.alpha, screen_.transp) : 0);
  }

  [[nodiscard]] off_t origin() const noexcept {
    return static_cast<off_t>(screen_.yoffset * row_size_);
  }

  void check(ssize_t moved, std::size_t wanted) const {
    if (std::cmp_not_equal(moved, wanted)) file_.fail("cannot draw on it", moved < 0 ? errno : EIO);
  }

  DeviceFile file_;
  fb_var_screeninfo screen_{};
  std::size_t row_size_ = 0;
  std::size_t pixel_size_ = 0;
  /// What the framebuffer held before the first frame. Empty while nothing is drawn over it.
  std::vector<std::uint8_t> saved_screen_;
  BusWorker worker_;
  BusWorker::Job restore_job_;
  BusWorker::Job repaint_job_;
};

}  // namespace

DeviceFactory display_factory(const Settings& settings) {
  return [path = settings.text("deviceFile", "/dev/fb0")](BoardResources& /*board*/) {
    return std::make_unique<BoardDisplay>(path);
  };
}

}  // namespace sinew::hal::trik
