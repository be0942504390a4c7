// Reads the mailbox's settings file at the start, and replaces it atomically after each change.
#include "net/mail_settings.hpp"

#include <sinew/file.hpp>
#include <sinew/hal/net/limits.hpp>
#include <sinew/hal/text_file.hpp>
#include <sstream>

namespace sinew::hal::net {

MailSettingsFile::MailSettingsFile(NetworkContext& context, std::string path)
    : log_(context.log),
      path_(std::move(path)),
      writer_(context.scheduler, {.name = "mail memory"}, [this] { save_changes(); }) {
  if (!path_.empty()) load();
}

MailSettingsFile::~MailSettingsFile() {
  changed_.close();
  const Shield shield;
  writer_.join();
}

MailSettingsFile::Values MailSettingsFile::get() const {
  const std::lock_guard lock(mutex_);
  return values_;
}

void MailSettingsFile::set(Values values) {
  const std::lock_guard lock(mutex_);
  if (values == values_) return;
  values_ = std::move(values);
  if (!path_.empty()) changed_.try_send(true);
}

void MailSettingsFile::load() try {
  std::istringstream words(decode_text(read_file(path_, kLineLimit)).text);
  int hull = 0;
  JoinTarget joined;
  if (!(words >> hull) || (words >> joined.host && !(words >> joined.port))) {
    return log_(path_ + R"(: ignored, as it is not "HULL" or "HULL HOST PORT")");
  }
  values_ = {hull, joined};
} catch (const std::system_error& error) {
  if (error.code() != std::errc::no_such_file_or_directory) log_(error.what());
}

void MailSettingsFile::save_changes() {
  while (changed_.recv()) {
    const auto [hull, joined] = get();
    std::string line = std::to_string(hull.value_or(0));
    if (!joined.host.empty()) line += ' ' + joined.host + ' ' + std::to_string(joined.port);
    try {
      replace_file(path_, line + '\n');
    } catch (const std::system_error& error) {
      log_(error.what());
    }
  }
}

}  // namespace sinew::hal::net
