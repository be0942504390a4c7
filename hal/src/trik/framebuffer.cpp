// The display, as a Linux framebuffer. All drawing and writing happens on a worker of its own,
// which alone touches `covered_`: a frame takes long enough to hold up a servo.
#include <fcntl.h>
#include <linux/fb.h>
#include <sinew/errno.h>
#include <unistd.h>

#include <algorithm>
#include <sinew/hal/display.hpp>

#include "trik/factories.hpp"

namespace sinew::hal::trik {
namespace {

/// Gathers a burst of drawing calls into one frame, and leaves most of the board's one core to the
/// program: at most ten frames a second come unasked.
constexpr Duration kRepaintDelay = std::chrono::milliseconds(100);

std::uint32_t place(std::uint8_t channel, const fb_bitfield& field) noexcept {
  return std::uint32_t{channel} >> (8 - field.length) << field.offset;
}

class BoardDisplay final : public Display {
 public:
  explicit BoardDisplay(std::string path)
      : file_(std::move(path), O_RDWR),
        concealing_(worker_, [this] { uncover(); }),
        repainting_(worker_, [this] { repaint(); }) {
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
    worker_.call([this] { uncover(); });
  }

 private:
  void present() override {
    try {
      worker_.call([this] { cover(); });
    } catch (const std::runtime_error& failure) {
      throw error(failure.what());
    }
  }
  void present_soon() noexcept override { repainting_.post(0, kRepaintDelay); }
  void conceal() noexcept override { concealing_.post(BusWorker::kUrgent); }

  void cover() {
    if (!visible()) return;  // it was stopped while this was queued
    const std::uint32_t rows = std::min<std::uint32_t>(kHeight, screen_.yres);
    const std::uint32_t columns = std::min<std::uint32_t>(kWidth, screen_.xres);
    if (covered_.empty()) {
      std::vector<std::uint8_t> before(rows * row_size_);
      check(pread(file_.get(), before.data(), before.size(), origin()), before.size());
      covered_ = std::move(before);
    }
    const Image image = frame();
    std::vector<std::uint8_t> bytes = covered_;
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

  /// Nobody waits to hear of a failure. The next redraw reports it.
  void repaint() noexcept {
    try {
      cover();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  /// Brings back what was on the screen before. Nobody waits to hear of a failure.
  void uncover() noexcept {
    if (covered_.empty() || pwrite(file_.get(), covered_.data(), covered_.size(), origin()) >= 0) {
      covered_.clear();
    }
  }

  [[nodiscard]] std::uint32_t encode(Color color) const noexcept {
    const bool has_alpha = screen_.transp.length == 8 && screen_.transp.offset <= 24;
    return place(color.red, screen_.red) | place(color.green, screen_.green) |
           place(color.blue, screen_.blue) | (has_alpha ? place(color.alpha, screen_.transp) : 0);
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
  std::vector<std::uint8_t> covered_;  // what the drawing hides
  BusWorker worker_;
  BusWorker::Job concealing_;
  BusWorker::Job repainting_;
};

}  // namespace

Maker plan_display(const Settings& settings) {
  return [path = settings.text("deviceFile", "/dev/fb0")](Parts& /*parts*/) {
    return std::make_unique<BoardDisplay>(path);
  };
}

}  // namespace sinew::hal::trik
