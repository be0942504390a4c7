// TRIK Studio's project files, which hold a world, a program or both.
#pragma once

#include <map>
#include <sinew/hal/world.hpp>

namespace sinew::hal {

/// Whether the name ends in `.qrs`, in any case.
[[nodiscard]] bool is_project_name(std::string_view path);

/// A `.qrs` file, which is either a zip or Studio's older compressed stream. It is unpacked in
/// memory, and nothing is written anywhere. Every function throws InputError, with advice.
class Project {
 public:
  /// Of the file, and also of the parts of it that are read, once they are unpacked.
  static constexpr std::size_t kLimitInMib = 64;

  /// `file` is the name to use in errors. A project for another kit than TRIK's is refused.
  Project(std::string_view bytes, std::string file);
  [[nodiscard]] static Project load(const std::string& path);

  [[nodiscard]] bool has_world() const;
  /// With its pictures, its photos and its grading rules.
  [[nodiscard]] World world() const;
  /// The JavaScript that Studio last ran, as UTF-8. Refuses a project that has only a diagram, or
  /// a program in another language.
  [[nodiscard]] const std::string& program() const;
  /// For World::photos.
  [[nodiscard]] std::vector<PhotoFile> photos() const;

 private:
  /// Empty if the project has no such part.
  [[nodiscard]] const std::string& part(const std::string& key) const;
  [[nodiscard]] std::string name_of(const std::string& key) const;

  std::string file_;
  /// By Studio's keys, such as "worldModel".
  std::map<std::string, std::string> parts_;
};

}  // namespace sinew::hal
