// Boost's iterators convert whole groups only, so both directions pad their input.
#include "text/base64.hpp"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/binary_from_base64.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <sinew/hal/input_file.hpp>
#include <sinew/hal/text.hpp>

namespace sinew::hal {

namespace iterators = boost::archive::iterators;

std::string from_base64(std::string text, const std::string& place) {
  using Decoder = iterators::transform_width<iterators::binary_from_base64<const char*>, 8, 6>;
  std::erase_if(text, [](char c) { return c == '=' || kBlanks.find(c) != std::string_view::npos; });
  const std::size_t length = text.size() * 3 / 4;
  text.append((4 - text.size() % 4) % 4, 'A');
  try {
    return std::string(Decoder(text.data()), Decoder(text.data() + text.size())).substr(0, length);
  } catch (const iterators::dataflow_exception&) {
    throw InputError(place + ": the picture is not base64");
  }
}

std::string to_base64(std::string bytes) {
  using Encoder = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  const std::size_t padding = (3 - bytes.size() % 3) % 3;
  bytes.append(padding, '\0');
  std::string text(Encoder(bytes.data()), Encoder(bytes.data() + bytes.size()));
  return text.replace(text.size() - padding, padding, padding, '=');
}

}  // namespace sinew::hal
