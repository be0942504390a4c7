// Reads a world's floor pictures. Studio embeds one as base64 or, if it is SVG, as text; or it only
// names the file.
#include <sys/stat.h>

#include <cmath>
#include <sinew/hal/text.hpp>

#include "graphics/svg.hpp"
#include "sim/world/dimensions.hpp"
#include "sim/world/geometry.hpp"
#include "sim/world/world_xml.hpp"
#include "text/base64.hpp"

namespace sinew::hal::sim {
namespace {

/// A quarter of a gigabyte: two of the largest pictures.
constexpr std::size_t kMostPixels = 64'000'000;
/// Each is drawn wherever a sensor looks, and no field is made of more.
constexpr std::size_t kMostPictures = 1024;
constexpr std::size_t kPictureLimitInMib = 16;

/// An SVG gets two pixels for each of the sensors', up to what a picture of the run can show.
Image draw_svg(std::string_view text, Point size, const std::string& place) {
  static constexpr double kLongestSide = 4096;
  const auto side = [](double length) {
    return static_cast<int>(std::clamp(std::ceil(2 * length / kPixel), 1.0, kLongestSide));
  };
  return render_svg(text, side(size.x), side(size.y), place);
}

class PictureReader {
 public:
  PictureReader(const WorldXml& xml, const XmlFile& blobs, World& world)
      : xml_(xml), blob_file_(blobs), world_(world) {
    for (const pugi::xml_node images : blobs.root().child("blobs").children("images")) {
      for (const pugi::xml_node blob : images.children("image")) {
        blobs_.emplace(blob.attribute("imageId").value(), blob);
      }
    }
  }

  void read(pugi::xml_node node, bool is_backdrop) {
    const bool is_old_layout = node.attribute("backgroundRect");
    std::array<double, 4> rect{};
    xml_.read_lengths(node, is_old_layout ? "backgroundRect" : "rect", rect,
                      "a rectangle such as 0:0:200:100");
    const Point corner =
        Point{rect[0], rect[1]} + (is_old_layout ? Point{} : xml_.point(node, "position", Point{}));
    const Bounds box = Bounds::between(corner, corner + Point{rect[2], rect[3]});
    if (std::min(box.size().x, box.size().y) < kPixel) return;  // as an unused backdrop is
    if (++count_ > kMostPictures) xml_.refuse(node, "is beyond the limit of 1024 pictures");

    const auto blob = blobs_.find(node.attribute("imageId").value());
    const pugi::xml_node source = blob != blobs_.end() ? blob->second : node;
    const auto [at, is_new] = images_.try_emplace(source);
    if (is_new) at->second = load(source == node ? xml_ : blob_file_, source, box.size());
    if (at->second) world_.pictures.push_back({at->second, box.low, box.size(), is_backdrop});
  }

 private:
  /// Null if the world names a picture that is not to be had.
  std::shared_ptr<const Image> load(const XmlFile& file, pugi::xml_node source, Point size) {
    const std::string path = source.attribute("path").value();
    const bool is_svg = lower_case(path).ends_with(".svg");
    std::string bytes = source.text().get();
    std::string place = file.place(source);
    if (trim(bytes).empty()) {
      if (!read_beside_world(path, bytes, place)) {
        const std::string name = path.empty() ? source.attribute("imageId").value() : path;
        world_.unmodelled.push_back("the floor picture " + in_quotes(name) +
                                    ", which is neither in the file nor beside it");
        return nullptr;
      }
    } else if (!is_svg) {
      bytes = from_base64(std::move(bytes), place);
    }
    auto image = std::make_shared<const Image>(is_svg ? draw_svg(trim(bytes), size, place)
                                                      : decode_image(bytes, place));
    pixels_ += image->pixels.size();
    if (pixels_ > kMostPixels) file.refuse(source, "is beyond the limit of 64 megapixels in all");
    return image;
  }

  // The path is one on its author's machine, and a stranger's world must not show other folders.
  bool read_beside_world(const std::string& path, std::string& bytes, std::string& place) const {
    const std::string& world = xml_.name();
    place = world.substr(0, world.rfind('/') + 1) + path.substr(path.find_last_of("/\\") + 1);
    if (struct stat file{}; stat(place.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return false;
    bytes = read_input_file(place, kPictureLimitInMib);
    return true;
  }

  const WorldXml& xml_;
  const XmlFile& blob_file_;
  World& world_;
  std::map<std::string_view, pugi::xml_node> blobs_;
  std::map<pugi::xml_node, std::shared_ptr<const Image>> images_;
  std::size_t count_ = 0;
  std::size_t pixels_ = 0;
};

}  // namespace

void read_pictures(const WorldXml& xml, const XmlFile& blobs, World& world) {
  PictureReader reader(xml, blobs, world);
  for (const pugi::xml_node node : xml.scene().children("background")) {
    if (node.attribute("backgroundRect")) reader.read(node, true);
  }
  for (const bool backdrop : {true, false}) {
    for (const pugi::xml_node node : xml.items("images")) {
      if (node.attribute("isBackground").as_bool() == backdrop) reader.read(node, backdrop);
    }
  }
}

}  // namespace sinew::hal::sim
