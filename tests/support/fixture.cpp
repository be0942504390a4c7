#include "support/fixture.hpp"

#include <sinew/scheduler.hpp>
#include <sinew/testing.hpp>
#include <string>

namespace sinew::test {
namespace {

using Body = void (*)(const Options&);

Resources held() {
  trim();
  return resources();
}

void run_under_seeds(Body body, const Options& options) {
  const auto failure = find_failing_seed(
      [&] {
        body(options);
        if (testing::Test::HasFailure()) throw std::runtime_error("an expectation failed");
      },
      {.seeds = scaled(200)});
  if (failure) FAIL() << "with SINEW_SEED=" << failure->seed << ": " << failure->reason;
}

class Case final : public LeakChecked {
 public:
  Case(Setting setting, std::size_t processors, Body body)
      : setting_(setting),
        options_{.processors = processors,
                 .virtual_time = setting == Setting::virtual_time || setting == Setting::seeded},
        body_(body) {}

  void TestBody() override {
    if (setting_ == Setting::thread || setting_ == Setting::plain) return body_(options_);
    if (setting_ == Setting::seeded) return run_under_seeds(body_, options_);
    run(options_, [this] { body_(options_); });
  }

 private:
  Setting setting_;
  Options options_;
  Body body_;
};

}  // namespace

LeakChecked::LeakChecked() : task_blocks_(held().task_blocks), stacks_(held().stacks) {}

LeakChecked::~LeakChecked() {
  const Resources left = held();
  EXPECT_LE(left.task_blocks, task_blocks_) << "the test leaked task records";
  EXPECT_LE(left.stacks, stacks_) << "the test leaked stacks";
}

bool register_test(Setting setting, const char* suite, const char* name, const char* file, int line,
                   Body body) {
  const auto add = [&](const std::string& full_name, std::size_t processors) {
    testing::RegisterTest(suite, full_name.c_str(), nullptr, nullptr, file, line,
                          [=]() -> LeakChecked* { return new Case(setting, processors, body); });
  };
  if (setting == Setting::task || setting == Setting::thread) {
    for (const std::size_t processors : {1U, 2U, 8U}) {
      add(std::string(name) + "/" + std::to_string(processors), processors);
    }
  } else {
    add(name, 1);
  }
  return true;
}

}  // namespace sinew::test
