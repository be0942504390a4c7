// A temporary folder, which goes with all that it holds.
#pragma once

#include <string>
#include <string_view>

namespace sinew::test {

class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ + '/' + name; }

  /// Gives the file's path.
  std::string write(const std::string& name, std::string_view bytes) const;
  /// Empty if there is no such file.
  [[nodiscard]] std::string read(const std::string& name) const;

 private:
  std::string path_;
};

}  // namespace sinew::test
