// Tests that run on a scheduler, and fail if they leak a task or a stack.
//
//   TASK_TEST(Channel, KeepsOrder) { ... }    is the first task, at 1, 2 and 8 processors
//   THREAD_TEST(Stop, RefusesTasks) { ... }   is a plain thread, given `options` for 1, 2 and 8
//   VIRTUAL_TEST(Sleep, IsExact) { ... }      is the first task, on one processor in virtual time
//   SEEDED_TEST(Mutex, Excludes) { ... }      the same, in many shuffled orders
//   PLAIN_TEST(Coroutine, Resumes) { ... }    is a plain thread, and runs once
//
// A suite may mix these, but not with GoogleTest's own TEST().
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <sinew/options.hpp>

#include "support/sanitizers.hpp"

namespace sinew::test {

/// Fails a test that ends with more task records or stacks in use than it began with. It can also
/// be the base of a fixture for TEST_F().
class LeakChecked : public testing::Test {
 protected:
  LeakChecked();
  ~LeakChecked() override;

 private:
  std::size_t task_blocks_;
  std::size_t stacks_;
};

enum class Setting : std::uint8_t { task, thread, virtual_time, seeded, plain };

bool register_test(Setting setting, const char* suite, const char* name, const char* file, int line,
                   void (*body)(const Options&));

}  // namespace sinew::test

#define SINEW_TEST_IN(setting, suite, name)                                        \
  struct suite##name##Test {                                                       \
    static void body(const ::sinew::Options& options);                             \
    static inline const bool registered = ::sinew::test::register_test(            \
        ::sinew::test::Setting::setting, #suite, #name, __FILE__, __LINE__, body); \
  };                                                                               \
  void suite##name##Test::body([[maybe_unused]] const ::sinew::Options& options)

#define TASK_TEST(suite, name) SINEW_TEST_IN(task, suite, name)
#define THREAD_TEST(suite, name) SINEW_TEST_IN(thread, suite, name)
#define VIRTUAL_TEST(suite, name) SINEW_TEST_IN(virtual_time, suite, name)
#define SEEDED_TEST(suite, name) SINEW_TEST_IN(seeded, suite, name)
#define PLAIN_TEST(suite, name) SINEW_TEST_IN(plain, suite, name)
