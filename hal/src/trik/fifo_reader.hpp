// The text that another program writes into a FIFO.
#pragma once

#include <array>
#include <cstdio>
#include <sinew/hal/bus/fifo.hpp>

#include "trik/parsers.hpp"

namespace sinew::hal::trik {

class FifoText {
 public:
  explicit FifoText(const std::string& path) : path_(path), fifo_(path) {}

  /// Waits for some bytes, which last until the next call.
  std::string_view read() {
    const std::size_t size = fifo_.read(bytes_);
    if (size == 0) throw std::runtime_error(path_ + " has been closed");
    return {bytes_.data(), size};
  }
  /// The lines that those bytes complete.
  std::vector<std::string> lines_in(std::string_view bytes) { return cutter_.feed(bytes); }
  std::vector<std::string> read_lines() { return lines_in(read()); }

 private:
  std::string path_;
  Fifo fifo_;
  std::array<char, BUFSIZ> bytes_{};
  LineCutter cutter_;
};

}  // namespace sinew::hal::trik
