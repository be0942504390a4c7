// Writes TRIK's frames, and parses them from a stream that may be cut anywhere.
#include <cstdint>
#include <sinew/hal/net/frames.hpp>

namespace sinew::hal::net {
namespace {

/// TRIK's own lengths have at most this many digits. The limit also ends an endless run of zeros.
constexpr int kMostDigits = 10;

}  // namespace

void append_frame(std::string& stream, std::string_view head, std::string_view body) {
  stream += std::to_string(head.size() + body.size());
  stream += ':';
  stream += head;
  stream += body;
}

std::optional<std::string_view> FrameParser::take(std::string_view& input) {
  if (!in_payload_) {
    std::string().swap(pieces_);
    if (!take_length(input)) return std::nullopt;
    in_payload_ = true;
  }
  std::string_view payload = input.substr(0, length_ - pieces_.size());
  input.remove_prefix(payload.size());
  if (payload.size() < length_) {
    pieces_.reserve(length_);
    payload = pieces_ += payload;
    if (payload.size() < length_) return std::nullopt;
  }
  length_ = 0;
  digits_ = 0;
  in_payload_ = false;
  return payload;
}

bool FrameParser::take_length(std::string_view& input) {
  while (!input.empty()) {
    const char byte = input.front();
    input.remove_prefix(1);
    if (byte == ':' && digits_ > 0) return true;
    if (byte < '0' || byte > '9' || ++digits_ > kMostDigits) {
      throw ProtocolError("it does not speak TRIK's protocol");
    }
    const std::uint64_t length = std::uint64_t{length_} * 10 + static_cast<unsigned>(byte - '0');
    if (length > limit_) {
      throw ProtocolError("it sent a frame of more than " + std::to_string(limit_) + " bytes");
    }
    length_ = static_cast<std::size_t>(length);
  }
  return false;
}

}  // namespace sinew::hal::net
