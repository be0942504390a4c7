// What lies in a folder of solutions was put there by strangers. So links in it are not followed,
// and nothing in it can make the search fail.
#include "cli/grade_files.hpp"

#include <filesystem>
#include <map>
#include <sinew/hal/text.hpp>

#include "cli/console.hpp"
#include "cli/marks.hpp"
#include "cli/result_files.hpp"

namespace sinew::cli {
namespace {

namespace fs = std::filesystem;

/// By absolute path.
using FoundFiles = std::map<fs::path, GradedFile>;

/// More warnings would bury the others.
constexpr std::size_t kMostSkipWarnings = 10;

fs::path absolute_of(const fs::path& path) { return fs::absolute(path).lexically_normal(); }

/// In order of name. It leaves out hidden files, such as the "._1.js" that macOS puts into a zip.
std::vector<fs::path> entries_of(const fs::path& folder, std::error_code& error) {
  std::vector<fs::path> entries;
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    if (!at->path().filename().string().starts_with('.')) entries.push_back(at->path());
  }
  std::ranges::sort(entries);
  return entries;
}

/// Adds each file among `paths`, and calls `search` for each folder, which returns how many it has.
void gather(const std::vector<std::string>& paths, FoundFiles& found, const char* kinds,
            const std::function<std::size_t(const fs::path&)>& search) {
  for (const std::string& path : paths) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) throw hal::InputError(path + ": cannot read it: " + error.message());
    if (fs::is_regular_file(status)) {
      found[absolute_of(path)] = {path};
    } else if (!fs::is_directory(status)) {
      throw hal::InputError(path + ": this is neither a plain file nor a folder");
    } else if (search(path) == 0) {
      throw hal::InputError(path + ": this folder has no " + kinds + " file");
    }
  }
}

std::vector<GradedFile> with_names(const FoundFiles& found, const std::vector<std::string>& given) {
  fs::path common = found.begin()->first.parent_path();
  for (const std::string& path : given) {
    const fs::path held = absolute_of(path);
    while (*held.lexically_relative(common).begin() == "..") common = common.parent_path();
  }
  std::vector<GradedFile> files;
  for (const auto& [path, file] : found)
    files.emplace_back(file).name = path.lexically_relative(common);
  return files;
}

struct SolutionSearch {
  std::size_t search(const fs::path& folder) {
    std::error_code error;
    const std::vector<fs::path> entries = entries_of(folder, error);
    if (error)
      found[absolute_of(folder)] = {.path = folder, .fault = "cannot read it: " + error.message()};
    std::size_t count = error ? 1 : 0;
    for (const fs::path& path : entries) {
      const fs::file_status status = fs::symlink_status(path, error);
      if (fs::is_directory(status)) {
        if (fs::is_empty(path, error)) skipped.push_back(path);
        count += search(path);
      } else if (has_extension(path, {".js", ".qrs", ".py"})) {
        const char* const fault =
            fs::is_regular_file(status) ? "" : "this is a link, or no plain file";
        found.try_emplace(absolute_of(path), GradedFile{.path = path, .fault = fault});
        ++count;
      } else {
        skipped.push_back(path);
      }
    }
    return count;
  }

  FoundFiles found;
  std::vector<fs::path> skipped;
};

}  // namespace

std::vector<GradedFile> find_fields(const std::vector<std::string>& paths) {
  FoundFiles found;
  gather(paths, found, ".xml or .qrs", [&found](const fs::path& folder) {
    std::error_code error;
    std::vector<fs::path> entries = entries_of(folder, error);
    if (error) throw hal::InputError(folder.string() + ": cannot read it: " + error.message());
    std::erase_if(entries,
                  [](const fs::path& path) { return !has_extension(path, {".xml", ".qrs"}); });
    for (const fs::path& path : entries) found[absolute_of(path)] = {path};
    return entries.size();
  });
  for (auto& [path, field] : found) {
    for (const char* const extension : {".TXT", ".txt"}) {
      const fs::path data = fs::path(field.path).replace_extension(extension);
      if (std::error_code error; fs::exists(data, error)) field.data = data;
    }
  }
  return with_names(found, paths);
}

std::vector<GradedFile> find_solutions(const std::vector<std::string>& paths,
                                       const std::vector<GradedFile>& fields) {
  SolutionSearch solutions;
  gather(paths, solutions.found, ".js or .qrs",
         [&solutions](const fs::path& folder) { return solutions.search(folder); });
  // A project may be both a field and its solution, but only if it is named as both.
  for (const GradedFile& field : fields) {
    if (std::ranges::count(paths, field.path) == 0) solutions.found.erase(absolute_of(field.path));
    std::erase_if(solutions.skipped, [&](const fs::path& path) {
      return absolute_of(path) == absolute_of(field.path) ||
             absolute_of(path) == absolute_of(field.data.value_or(field.path));
    });
  }
  if (solutions.found.empty())
    throw hal::InputError("sinew: there is no solution besides the fields");
  const std::size_t count = solutions.skipped.size();
  for (const fs::path& path :
       std::span(solutions.skipped).first(std::min(count, kMostSkipWarnings))) {
    std::error_code error;
    const bool is_folder = fs::is_directory(fs::symlink_status(path, error));
    print_message(one_line(path.string()) + ": warning: not graded, as it is " +
                  (is_folder ? "an empty folder" : "no .js or .qrs file"));
  }
  if (count > kMostSkipWarnings) {
    print_message("sinew: warning: " + std::to_string(count - kMostSkipWarnings) +
                  " more files are not graded");
  }
  return with_names(solutions.found, paths);
}

}  // namespace sinew::cli
