// Writes Studio's two kinds of project, with the libraries that read them.
#pragma once

#include <minizip/zip.h>
#include <zlib.h>

#include <map>
#include <string>

#include "support/folder.hpp"

namespace sinew::test {

/// By name, or for meta_info() by key.
using Members = std::map<std::string, std::string>;

/// The contents of the member metaInfo.xml.
inline std::string meta_info(const Members& values) {
  std::string xml = "<metaInformation>";
  for (const auto& [key, value] : values) {
    xml += "<info type='QString' key='" + key + "' value='";
    for (const char c : value) {
      const bool is_special = std::string_view("<&'\r\n").find(c) != std::string_view::npos;
      xml += is_special ? "&#" + std::to_string(c) + ';' : std::string(1, c);
    }
    xml += "'/>";
  }
  return xml + "</metaInformation>";
}

inline std::string zip_of(const Members& members) {
  const Folder folder;
  zipFile zip = zipOpen64((folder / "zip").c_str(), APPEND_STATUS_CREATE);
  for (const auto& [name, bytes] : members) {
    zipOpenNewFileInZip(zip, name.c_str(), nullptr, nullptr, 0, nullptr, 0, nullptr, Z_DEFLATED, 1);
    zipWriteInFileInZip(zip, bytes.data(), static_cast<unsigned>(bytes.size()));
    zipCloseFileInZip(zip);
  }
  zipClose(zip, nullptr);
  return folder.read("zip");
}

/// The older kind. Names must be ASCII.
inline std::string stream_of(const Members& members) {
  const auto number = [](std::size_t value) {
    std::string bytes;
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(value >> shift);
    return bytes;
  };
  std::string stream;
  for (const auto& [name, bytes] : members) {
    stream += number(2 * name.size() + 2);
    for (const char c : '/' + name) stream += {'\0', c};
    uLongf size = compressBound(bytes.size());
    std::string packed(size, '\0');
    compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
              reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(), 1);
    stream += number(size + 4) + number(bytes.size()) + packed.substr(0, size);
  }
  return stream;
}

}  // namespace sinew::test
