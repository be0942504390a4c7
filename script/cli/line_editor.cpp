// Line editing with libedit, in a way that Ctrl-C can interrupt.
#include "cli/line_editor.hpp"

#include <unistd.h>

#include <clocale>
#include <cstdlib>
#include <cwchar>
#include <sinew/cancel.hpp>

namespace sinew::cli {
namespace {

/// The lines of history to keep. The file is rewritten after each line, so that none is lost
/// however the command ends.
constexpr int kHistoryLength = 1000;

}  // namespace

LineEditor::LineEditor(std::size_t longest_line)
    : input_(Descriptor::share(STDIN_FILENO)), reader_(input_, longest_line) {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDERR_FILENO) == 0) return;
  // NOLINTBEGIN(concurrency-mt-unsafe): a command makes this before it starts any thread
  std::setlocale(LC_CTYPE, "");
  if (const char* const home = std::getenv("HOME")) {
    history_file_ = std::string(home) + "/.sinew_history";
  }
  // NOLINTEND(concurrency-mt-unsafe)
  history_.reset(history_init());
  editor_.reset(el_init("sinew", stdin, stderr, stderr));
  if (!history_ || !editor_) throw std::bad_alloc();
  HistEvent event{};
  history(history_.get(), &event, H_SETSIZE, kHistoryLength);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  if (history_file_) history(history_.get(), &event, H_LOAD, history_file_->c_str());
  el_set(editor_.get(), EL_CLIENTDATA, this);
  el_set(editor_.get(), EL_EDITOR, "emacs");
  el_set(editor_.get(), EL_HIST, history, history_.get());
  el_set(editor_.get(), EL_PROMPT, +[](EditLine* editor) { return of(editor).prompt_; });
  el_set(editor_.get(), EL_GETCFN, read_character);
  el_set(editor_.get(), EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_source(editor_.get(), nullptr);
}

std::optional<std::string> LineEditor::read(const char* prompt) {
  if (!interactive()) return std::optional<std::string>(reader_.read_line());
  prompt_ = prompt;
  int length = 0;
  const char* const typed = el_gets(editor_.get(), &length);
  if (typed == nullptr || length <= 0) {
    std::fputc('\n', stderr);
    throw_if_cancelled();
    return std::nullopt;
  }
  std::string line = typed;
  if (line.ends_with('\n')) line.pop_back();
  if (!line.empty()) {
    HistEvent event{};
    history(history_.get(), &event, H_ENTER, line.c_str());
    if (history_file_) history(history_.get(), &event, H_SAVE, history_file_->c_str());
  }
  return line;
}

LineEditor& LineEditor::of(EditLine* editor) noexcept {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

// libedit's own read() would go on waiting after Ctrl-C, with the motors running. This one is
// cancelled.
int LineEditor::read_character(EditLine* editor, wchar_t* character) noexcept try {
  constexpr auto kInvalid = static_cast<std::size_t>(-1);
  constexpr auto kIncomplete = static_cast<std::size_t>(-2);
  std::mbstate_t state{};
  while (const std::optional<std::string_view> byte = of(editor).reader_.read_exactly(1)) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): it has a state of its own
    const std::size_t length = std::mbrtowc(character, byte->data(), byte->size(), &state);
    if (length == kInvalid) state = {};
    if (length != kInvalid && length != kIncomplete) return 1;
  }
  return 0;
} catch (...) {
  return -1;  // no exception may cross libedit's C frames; read() throws Cancelled again
}

}  // namespace sinew::cli
