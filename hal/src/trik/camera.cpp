// Photos, through Video4Linux. The device is open only while one is taken, which leaves it to the
// camera daemons at other times. Starting a sensor blocks, so all of it happens on a worker.
#include <fcntl.h>
#include <linux/videodev2.h>
#include <poll.h>
#include <sinew/errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <sinew/hal/sensors.hpp>

#include "trik/factories.hpp"
#include "trik/sampled.hpp"

namespace sinew::hal::trik {
namespace {

constexpr std::size_t kPhotoWidth = Camera::kWidth;
constexpr std::size_t kPhotoHeight = Camera::kHeight;
/// Image sensors take up to a second to deliver their first frame.
constexpr int kFrameTimeoutInMilliseconds = 5000;
/// Some drivers do not start with fewer.
constexpr std::uint32_t kBuffers = 3;

/// Packs a pixel from channels that are in fixed point, with 8 fractional bits.
std::uint32_t pack_pixel(int red, int green, int blue) noexcept {
  const auto channel = [](int value) {
    return static_cast<std::uint32_t>(std::clamp((value + 128) >> 8, 0, 255));
  };
  return 0xFF000000 | channel(red) << 16 | channel(green) << 8 | channel(blue);
}

// Programs have thresholds that were tuned on TRIK's runtime, so both formats are converted exactly
// as it converts them. `u` and `v` are a pixel pair's first and second chroma sample, centred on
// zero.

/// The board's own cameras: ITU-R BT.601 with its limited range, but with red and blue exchanged.
std::uint32_t nv16_pixel(int luma, int u, int v) noexcept {
  const int base = 298 * (luma - 16);
  return pack_pixel(base + 516 * u, base - 100 * u - 208 * v, base + 409 * v);
}

/// USB cameras: BT.601 with the full range.
std::uint32_t yuyv_pixel(int luma, int u, int v) noexcept {
  const int base = 256 * luma;
  return pack_pixel(base + 359 * v, base - 88 * u - 183 * v, base + 454 * u);
}

/// Where the samples are in a frame, in bytes. In both formats two neighbouring pixels share
/// chroma.
struct Layout {
  std::size_t row;
  std::size_t step;  // between lumas, and between a pair's two chromas
  std::size_t first_chroma;
  std::size_t size;
  std::uint32_t (*to_pixel)(int luma, int u, int v) noexcept;
};

Image decode(const std::uint8_t* bytes, const Layout& layout) {
  Image image{.width = Camera::kWidth, .height = Camera::kHeight};
  image.pixels.reserve(kPhotoWidth * kPhotoHeight);
  for (std::size_t y = 0; y < kPhotoHeight; ++y) {
    const std::uint8_t* const row = bytes + y * layout.row;
    for (std::size_t x = 0; x < kPhotoWidth; ++x) {
      const std::uint8_t* const chroma = row + layout.first_chroma + (x - x % 2) * layout.step;
      image.pixels.push_back(
          layout.to_pixel(row[x * layout.step], chroma[0] - 128, chroma[layout.step] - 128));
    }
  }
  return image;
}

Layout choose_format(const DeviceFile& camera) {
  for (const std::uint32_t wanted : {V4L2_PIX_FMT_NV16, V4L2_PIX_FMT_YUYV}) {
    v4l2_format format{};
    format.type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
    v4l2_pix_format& got = format.fmt.pix;
    got.width = kPhotoWidth;
    got.height = kPhotoHeight;
    got.pixelformat = wanted;
    got.field = V4L2_FIELD_NONE;
    if (ioctl(camera.get(), VIDIOC_S_FMT, &format) != 0) {
      if (errno == EINVAL) continue;
      camera.fail("cannot set the format", errno);
    }
    if (got.pixelformat != wanted || got.width != kPhotoWidth || got.height != kPhotoHeight)
      continue;
    const bool packed = wanted == V4L2_PIX_FMT_YUYV;
    const std::size_t row =
        std::max<std::size_t>(got.bytesperline, packed ? 2 * kPhotoWidth : kPhotoWidth);
    const std::size_t plane = row * kPhotoHeight;
    return packed ? Layout{row, 2, 1, plane, yuyv_pixel}
                  : Layout{row, 1, plane, 2 * plane, nv16_pixel};
  }
  camera.fail("it offers neither NV16 nor YUYV at 320 by 240", ENOTSUP);
}

v4l2_buffer buffer_numbered(std::uint32_t index) noexcept {
  v4l2_buffer buffer{};
  buffer.index = index;
  buffer.type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
  buffer.memory = V4L2_MEMORY_MMAP;
  return buffer;
}

void start_streaming(const DeviceFile& camera) {
  v4l2_requestbuffers request{};
  request.count = kBuffers;
  request.type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
  request.memory = V4L2_MEMORY_MMAP;
  camera.control(VIDIOC_REQBUFS, &request, "cannot get buffers");
  for (std::uint32_t index = 0; index < request.count; ++index) {
    v4l2_buffer buffer = buffer_numbered(index);
    camera.control(VIDIOC_QBUF, &buffer, "cannot queue a buffer");
  }
  camera.control(VIDIOC_STREAMON, &request.type, "cannot start it");
}

/// Skips damaged frames, which many cameras send first.
v4l2_buffer await_frame(const DeviceFile& camera, std::size_t size) {
  for (std::uint32_t tries = 0; tries < kBuffers; ++tries) {
    pollfd ready{camera.get(), POLLIN, 0};
    if (TEMP_FAILURE_RETRY(poll(&ready, 1, kFrameTimeoutInMilliseconds)) <= 0) {
      camera.fail("no picture came", ETIMEDOUT);
    }
    v4l2_buffer buffer = buffer_numbered(0);
    camera.control(VIDIOC_DQBUF, &buffer, "cannot take a picture");
    if ((buffer.flags & V4L2_BUF_FLAG_ERROR) == 0 && buffer.bytesused >= size) return buffer;
  }
  camera.fail("its pictures are damaged or cut short", EIO);
}

/// Closing the device ends the streaming.
Photo take_photo(const std::string& path) {
  const DeviceFile camera(path, O_RDWR | O_NONBLOCK);
  const Layout layout = choose_format(camera);
  start_streaming(camera);
  const v4l2_buffer frame = await_frame(camera, layout.size);
  void* const bytes = mmap(nullptr, frame.length, PROT_READ, MAP_SHARED, camera.get(),
                           static_cast<off_t>(frame.m.offset));
  if (bytes == MAP_FAILED) camera.fail("cannot map a picture", errno);
  const auto unmap = [&frame](void* start) { munmap(start, frame.length); };
  const std::unique_ptr<void, decltype(unmap)> mapping(bytes, unmap);
  return std::make_shared<const Image>(decode(static_cast<const std::uint8_t*>(bytes), layout));
}

struct OwnWorker {
  BusWorker worker;
};

/// The worker is in a base class so that it outlives the job in Sampled.
class BoardCamera final : private OwnWorker, public Sampled<Camera> {
 public:
  BoardCamera(std::string port, const std::string& path)
      : Sampled(std::move(port), worker, [path] { return std::tuple(take_photo(path)); }) {}
};

}  // namespace

DeviceFactory camera_factory(const Settings& settings) {
  return [port = settings.port(), type = settings.text("type", "v4l2"),
          path = settings.text("src")](BoardResources& /*board*/) {
    if (type != "v4l2") throw std::runtime_error("cameras of type " + type + " are not supported");
    return std::make_unique<BoardCamera>(port, path);
  };
}

}  // namespace sinew::hal::trik
