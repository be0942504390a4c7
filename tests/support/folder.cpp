#include "support/folder.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace sinew::test {

Folder::Folder() : path_(std::filesystem::temp_directory_path() / "sinew-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

Folder::~Folder() { std::filesystem::remove_all(path_); }

std::string Folder::write(const std::string& name, std::string_view bytes) const {
  std::ofstream(*this / name) << bytes;
  return *this / name;
}

std::string Folder::read(const std::string& name) const {
  std::ostringstream bytes;
  bytes << std::ifstream(*this / name).rdbuf();
  return bytes.str();
}

}  // namespace sinew::test
