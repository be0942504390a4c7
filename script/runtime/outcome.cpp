// Formats a program's outcome for its author.
#include <sinew/script/outcome.hpp>

namespace sinew::script {

std::string Outcome::report() const {
  std::string text = location.file;
  if (location.line > 0) text += ':' + std::to_string(location.line);
  if (!text.empty()) text += ": ";
  if (!thread.empty()) text += "in thread \"" + thread + "\": ";
  text += message;
  for (const std::string& detail : details) text += "\n  " + detail;
  return text;
}

}  // namespace sinew::script
