#include "serve/mail_memory.hpp"

#include <sinew/file.hpp>
#include <sinew/hal/text_file.hpp>
#include <sstream>

#include "serve/limits.hpp"

namespace sinew::serve {

MailMemory::MailMemory(Site& site, std::string path)
    : log_(site.log),
      path_(std::move(path)),
      writer_(site.scheduler, {.name = "mail memory"}, [this] { save_changes(); }) {
  if (!path_.empty()) load();
}

MailMemory::~MailMemory() {
  changed_.close();
  const Shield shield;
  writer_.await_end();
}

MailMemory::Facts MailMemory::recall() const {
  const std::lock_guard lock(mutex_);
  return facts_;
}

void MailMemory::remember(Facts facts) {
  const std::lock_guard lock(mutex_);
  if (facts == facts_) return;
  facts_ = std::move(facts);
  if (!path_.empty()) changed_.try_send(true);
}

void MailMemory::load() try {
  std::istringstream words(hal::decode_text(read_file(path_, kLineLimit)).text);
  int hull = 0;
  Target joined;
  if (!(words >> hull) || (words >> joined.host && !(words >> joined.port))) {
    return log_(path_ + R"(: ignored, as it is not "HULL" or "HULL HOST PORT")");
  }
  facts_ = {hull, joined};
} catch (const std::system_error& error) {
  if (error.code() != std::errc::no_such_file_or_directory) log_(error.what());
}

void MailMemory::save_changes() {
  while (changed_.recv()) {
    const auto [hull, joined] = recall();
    std::string line = std::to_string(hull.value_or(0));
    if (!joined.host.empty()) line += ' ' + joined.host + ' ' + std::to_string(joined.port);
    try {
      replace_file(path_, line + '\n');
    } catch (const std::system_error& error) {
      log_(error.what());
    }
  }
}

}  // namespace sinew::serve
