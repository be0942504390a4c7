#include <random>

#include "io_helpers.hpp"

namespace sinew::test {
namespace {

/// A pipe that holds `text`, and has ended.
Descriptor holding(std::string_view text) {
  Pipe pipe;
  pipe.writer.write(text);
  return std::move(pipe.reader);
}

std::string lines_of(std::string_view text, std::size_t limit = 100) {
  const Descriptor source = holding(text);
  BufferedReader reader(source, limit);
  std::string joined;
  while (const auto line = reader.read_line()) joined.append(*line).append("|");
  return joined;
}

PLAIN_TEST(BufferedReader, ReadsLinesAsPeopleSaveThem) {
  EXPECT_EQ(lines_of(""), "");
  EXPECT_EQ(lines_of("a\n\nb\n"), "a||b|");
  EXPECT_EQ(lines_of("\xEF\xBB\xBFшаг\r\n\r\na\rb\r\nlast"), "шаг||a\rb|last|");
  EXPECT_EQ(lines_of("a\n\xEF\xBB\xBF\n"), "a|\xEF\xBB\xBF|");
}

VIRTUAL_TEST(BufferedReader, RefusesALongLineWithoutWaitingForItsEnd) {
  EXPECT_EQ(lines_of("abc\r\nabc\nabc", 3), "abc|abc|abc|");
  EXPECT_CONTAINS(error_of<LineTooLong>([] { lines_of("abcd\n", 3); }), "limit of 3 bytes");
  const Descriptor endless = Descriptor::open("/dev/zero", O_RDONLY);
  BufferedReader reader(endless);
  EXPECT_TRUE(throws<LineTooLong>([&] { reader.read_line(); }));
  EXPECT_LE(reader.buffered().size(), 128U << 10);
}

PLAIN_TEST(BufferedReader, AnExactReadThatMeetsTheEndKeepsWhatCame) {
  const Descriptor source = holding("abcde");
  BufferedReader reader(source);
  EXPECT_EQ(reader.read_exactly(0), "");
  EXPECT_EQ(reader.read_exactly(3), "abc");
  EXPECT_CONTAINS(error_of<UnexpectedEnd>([&] { reader.read_exactly(SIZE_MAX); }), "after 2 of");
  EXPECT_EQ(reader.read_exactly(2), "de");
  EXPECT_FALSE(reader.read_exactly(1));
}

VIRTUAL_TEST(BufferedReader, KeepsHalfALineAcrossATimeoutAndAClose) {
  const Pipe pipe;
  BufferedReader reader(pipe.reader);
  pipe.writer.write("ha");
  EXPECT_FALSE(with_timeout(1s, [&] { reader.read_line(); }));
  EXPECT_FALSE(select(on(reader.reading_exactly(3), [] { return true; }),
                      on(after(1s), [] { return false; })));
  pipe.writer.write("lf\nmore\nrest");
  EXPECT_EQ(reader.read_line(), "half");
  pipe.reader.close();
  EXPECT_EQ(reader.read_line(), "more");
  EXPECT_EQ(code_of([&] { reader.read_line(); }), EBADF);
  EXPECT_EQ(reader.buffered(), "rest");
}

TASK_TEST(BufferedReader, GivesTheStreamBackWhateverItsPiecesAndTheReads) {
  in_tasks(6, [](int seed) {
    std::minstd_rand random(static_cast<unsigned>(seed) + 1);
    const auto length = [](std::minstd_rand& from) { return from() % (1U << from() % 18); };
    std::string text = pattern(500'000);
    for (std::size_t at = 0; (at += length(random) + 1) < text.size();) text[at] = '\n';
    text.back() = '\n';

    const auto ends = seed % 2 == 0 ? tcp_pair() : Socket::pair();
    Scope scope;
    scope.go([&, own = random]() mutable {
      for (std::size_t at = 0; at < text.size(); yield()) {
        at += ends.second.write(std::string_view(text).substr(at, length(own)));
      }
    });
    BufferedReader reader(ends.first, 1 << 18);
    std::string got;
    while (got.size() < text.size()) {
      std::string room(std::min<std::size_t>(length(random), text.size() - got.size()), ' ');
      if (const auto way = random() % 3; way == 0) {
        got.append(reader.read_line().value_or("?")).append("\n");
      } else if (way == 1) {
        got.append(reader.read_exactly(room.size()).value_or("?"));
      } else {
        got.append(room, 0, reader.read(room));
      }
    }
    EXPECT_TRUE(got == text) << "seed " << seed;
  });
}

}  // namespace
}  // namespace sinew::test
