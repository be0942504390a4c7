// Child processes and signals.
#include <sys/wait.h>

#include <csignal>

#include "io_helpers.hpp"

namespace sinew::test {
namespace {

bool has_children() { return waitpid(-1, nullptr, WNOHANG) >= 0; }

TASK_TEST(Child, GetsItsArgumentsAsTheyAre) {
  const CommandResult result = run_command({"printf", "<%s>", "$HOME; `id`", "", "два слова"});
  EXPECT_EQ(result.output, "<$HOME; `id`><><два слова>");
  EXPECT_TRUE(result.status.succeeded());
}

TASK_TEST(Child, FiltersMoreThanItsPipesHold) {
  const std::string text = pattern(1 << 20);
  const Process child({"cat"}, {.input = Stream::pipe, .output = Stream::pipe});
  Scope scope;
  scope.go([&] { child.input.write(text), child.input.close(); });
  EXPECT_TRUE(all_from(child.output) == text);
  EXPECT_EQ(child.wait().code, 0);
}

TASK_TEST(Child, HasTheFolderEnvironmentAndStreamsAskedFor) {
  const Process child({"sh", "-c", "pwd; echo $HOME $NEW ${PATH:+kept} >&2; exit 3"},
                      {.output = Stream::pipe,
                       .error = Stream::output,
                       .directory = "/dev",
                       .environment = {"HOME=a", "NEW=b"}});
  EXPECT_EQ(all_from(child.output), "/dev\na b kept\n");
  EXPECT_EQ(child.wait().code, 3);
  EXPECT_FALSE(child.input.is_open());
}

TASK_TEST(Child, CanBeAwaitedByManyWithATimeoutAndSignalled) {
  const Process child({"cat"}, {.input = Stream::pipe});
  EXPECT_FALSE(with_timeout(1ms, [&] { child.wait(); }));
  in_tasks_and_threads(5, [&](int i) {
    if (i == 4) child.send(SIGTERM);
    EXPECT_EQ(child.wait().signal, SIGTERM);
  });
  EXPECT_EQ(child.wait().code, 128 + SIGTERM);
}

TASK_TEST(Child, IsKilledAndReapedWithItsOwnerAndSoIsItsGroup) {
  Descriptor output;
  {
    Process child({"sh", "-c", "sleep 1000 & echo started; wait"},
                  {.output = Stream::pipe, .own_group = true});
    output = std::move(child.output);
    EXPECT_EQ(some_from(output), "started\n");
  }
  EXPECT_EQ(all_from(output), "");
  EXPECT_FALSE(with_timeout(5ms, [] { return run_command({"sleep", "1000"}); }));
  EXPECT_EQ(code_of([] { run_command({"yes"}, 100'000); }), EFBIG);
  EXPECT_FALSE(has_children());
}

TASK_TEST(Child, ThatCannotStartIsAnErrorThatNamesIt) {
  EXPECT_CONTAINS(error_of([] { Process({"no-such-program"}); }), "no-such-program: No such file");
  EXPECT_CONTAINS(error_of([] { Process({"true"}, {.directory = "/no/such"}); }), "in /no/such");
  EXPECT_EQ(code_of([] { Process({"echo", {"a\0b", 3}}); }), EINVAL);
  EXPECT_TRUE(throws<UsageError>([] { Process({}); }));
  EXPECT_FALSE(has_children());
}

TASK_TEST(Child, GetsTheDescriptorsAskedForInOrder) {
  const Pipe first;
  const Pipe second;
  const Process child({"tee", "-a", "/dev/fd/4", "/dev/fd/3", "/dev/fd/4"},
                      {.input = Stream::pipe,
                       .output = Stream::null,
                       .descriptors = {second.writer.number(), first.writer.number()}});
  child.input.write("x");
  for (const Descriptor* each : {&child.input, &first.writer, &second.writer}) each->close();
  EXPECT_EQ(all_from(first.reader), "xx");
  EXPECT_EQ(all_from(second.reader), "x");
  EXPECT_CONTAINS(error_of([] { Process({"true"}, {.descriptors = {-1}}); }), "pass descriptor -1");
}

PLAIN_TEST(Sigpipe, ALostPeerDoesNotEndTaskmainEvenIfNobodyReadsItsOutput) {
  const Process program({BROKEN_PIPES, "peer"}, {.input = Stream::pipe, .output = Stream::pipe});
  EXPECT_EQ(some_from(program.output), "ready\n");
  program.output.close();
  program.input.close();
  EXPECT_EQ(program.wait().code, EPIPE);
}

PLAIN_TEST(Sigpipe, OutputThatNobodyReadsStillEndsTaskmain) {
  for (const char* way : {"printf", "cout"}) {
    const Process program({BROKEN_PIPES, way}, {.output = Stream::pipe});
    program.output.close();
    EXPECT_EQ(program.wait().signal, SIGPIPE) << way;
  }
}

PLAIN_TEST(Sigpipe, ProgramsThatTaskmainStartsDoNotIgnoreIt) {
  const std::string line =
      run_command({BROKEN_PIPES, "start", "grep", "SigIgn", "/proc/self/status"}).output;
  EXPECT_EQ(std::stoull(line.substr(line.find('\t')), nullptr, 16) >> (SIGPIPE - 1) & 1, 0U);
}

TASK_TEST(SignalSet, WakesAWaiterAndKeepsWhatComesInBetween) {
  const SignalSet signals{SIGUSR1, SIGUSR2};
  const Task<int> waiter = spawn([&] { return signals.receive(); });
  yield();
  kill(getpid(), SIGUSR2);
  EXPECT_EQ(waiter.join(), SIGUSR2);

  for (const int signal : {SIGUSR2, SIGUSR1, SIGUSR2}) raise(signal);
  EXPECT_EQ(signals.receive(), SIGUSR1);
  EXPECT_EQ(signals.receive(), SIGUSR2);
  EXPECT_FALSE(try_select(on(signals.receiving(), kNothing)));
}

PLAIN_TEST(SignalSet, EachHearsAndTheLastRestoresTheEarlierHandling) {
  const CancelOnSignal shutdown;
  {
    const SignalSet first{SIGTERM};
    {
      const SignalSet second{SIGTERM, SIGTERM};
      raise(SIGTERM);
      EXPECT_EQ(first.receive(), SIGTERM);
      EXPECT_EQ(second.receive(), SIGTERM);
    }
    raise(SIGTERM);
    EXPECT_EQ(first.receive(), SIGTERM);
    EXPECT_EQ(shutdown.signal(), 0);
  }
  raise(SIGTERM);
  EXPECT_EQ(shutdown.signal(), SIGTERM);
}

PLAIN_TEST(SignalSet, RefusesWhatCannotBeAwaited) {
  for (const int signal : {SIGKILL, SIGSEGV, 0, -1, 1000}) {
    EXPECT_TRUE(throws<UsageError>([&] { SignalSet{SIGUSR1, signal}; })) << signal;
  }
}

}  // namespace
}  // namespace sinew::test
