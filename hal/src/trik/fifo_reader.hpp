// Reads the text that another program writes into a FIFO, as bytes or as lines.
#pragma once

#include <array>
#include <cstdio>
#include <sinew/hal/bus/fifo.hpp>

#include "trik/parsers.hpp"

namespace sinew::hal::trik {

class FifoReader {
 public:
  explicit FifoReader(const std::string& path) : path_(path), fifo_(path) {}

  /// Waits for some bytes. The result is valid until the next call.
  std::string_view read() {
    const std::size_t size = fifo_.read(bytes_);
    if (size == 0) throw std::runtime_error(path_ + " has been closed");
    return {bytes_.data(), size};
  }
  /// The lines that those bytes complete.
  std::vector<std::string> lines_in(std::string_view bytes) { return splitter_.feed(bytes); }
  std::vector<std::string> read_lines() { return lines_in(read()); }

 private:
  std::string path_;
  Fifo fifo_;
  std::array<char, BUFSIZ> bytes_{};
  LineSplitter splitter_;
};

}  // namespace sinew::hal::trik
