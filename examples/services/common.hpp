// The names that the HTTPS service and client share.
#pragma once

#include <sinew/asio.hpp>
// Boost's headers follow, as Boost 1.74's need the <utility> that sinew/asio.hpp includes.
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <charconv>

namespace ssl = boost::asio::ssl;
namespace beast = boost::beast;
namespace http = beast::http;

using Tls = ssl::stream<sinew::asio::Stream>;
using Request = http::request<http::string_body>;
using Response = http::response<http::string_body>;

/// A port or a time, from the command line.
inline std::uint16_t number_from(std::string_view text) {
  std::uint16_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc() && end == text.end()) return number;
  throw std::invalid_argument(std::string(text) + " is not a number from 0 to 65535");
}
