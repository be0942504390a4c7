// The arithmetic and the parsers, with no device.
#include "helpers.hpp"
#include "trik/conversions.hpp"
#include "trik/lidar_frames.hpp"
#include "trik/parsers.hpp"

namespace sinew::test {
namespace {

using namespace hal::trik;
using Pairs = std::vector<Pair>;
using Words = std::vector<std::string>;

std::size_t feed(LidarFrames& lidar, std::string_view bytes) {
  return lidar.feed({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
}

PLAIN_TEST(Conversion, ThePowerCurveInterpolatesMeasuredSpeeds) {
  const PowerCurve curve(Pairs{{0, 0}, {5, 30}, {20, 1700}, {40, 2335}, {100, 2650}});
  const Pairs cases{{0, 0},   {1, 4},   {10, 7},  {25, 10},   {50, 16},
                    {75, 29}, {90, 49}, {99, 94}, {100, 100}, {INT_MAX, 100}};
  for (const auto& [request, power] : cases) {
    EXPECT_EQ(curve(request), power);
    EXPECT_EQ(curve(-request), -power);
  }
  EXPECT_EQ(curve(INT_MIN), -100);
}

PLAIN_TEST(Conversion, PowerZeroIsOffEvenForAMotorWithADeadZone) {
  const PowerCurve curve(Pairs{{0, 0}, {30, 0}, {100, 70}});
  EXPECT_EQ(curve(0), 0);
  EXPECT_EQ(curve(10), 37);
}

PLAIN_TEST(Conversion, LinearScalesTruncateAndDoNotClamp) {
  const LinearScale light({30, 0}, {1023, 100});
  for (const auto& [raw, value] : Pairs{{30, 0}, {500, 47}, {1023, 100}, {0, -3}}) {
    EXPECT_EQ(light(raw), value);
  }
  const LinearScale touch({100, 1}, {1023, 0});
  for (int raw = 0; raw <= 1023; ++raw) EXPECT_EQ(touch(raw), raw <= 100 ? 1 : 0);
  EXPECT_EQ(LinearScale({0, 0}, {3296, 1000})(2'000'000'000), 606'796'116);
}

PLAIN_TEST(Conversion, TheSharpCurveGoesThroughItsPoints) {
  const SharpCurve curve(Pairs{{25, 322}, {35, 235}, {15, 511}});
  for (const auto& [raw, centimetres] : Pairs{{511, 15}, {322, 25}, {235, 35}, {100, 84}, {0, 0}}) {
    EXPECT_EQ(curve(raw), centimetres);
  }
  const SharpCurve shifted(Pairs{{65, 80}, {35, 180}, {20, 380}});  // 6000 / (raw + 20) + 5
  EXPECT_EQ(shifted(280), 25);
}

PLAIN_TEST(Conversion, AServoScalesEachHalfOfItsRange) {
  ServoScale scale{700'000, 1'500'000, 2'500'000, -100, 100, false};
  EXPECT_EQ(scale.pulse(-100), 700'000);
  EXPECT_EQ(scale.pulse(-1), 1'492'000);
  EXPECT_EQ(scale.pulse(50), 2'000'000);
  scale.inverted = true;
  EXPECT_EQ(scale.pulse(50), 1'100'000);
  EXPECT_EQ((ServoScale{530'000, 1'415'000, 2'300'000, 0, 100, false}.pulse(1)), 547'700);
}

PLAIN_TEST(Conversion, TheMedianDropsASingleSpike) {
  MedianOfThree median(0, 400);
  std::vector<int> values;
  for (const int value : {50, 51, 300, 52, 53}) values.push_back(median(value));
  EXPECT_EQ(values, (std::vector{50, 51, 51, 52, 53}));
}

PLAIN_TEST(LidarFrames, ADegreeIsTheMeanOfItsReturnsWithoutTheExtremes) {
  LidarFrames lidar;
  std::vector<int> distances(90);  // one for each quarter of a degree
  std::ranges::copy(std::array{100, 900, 500, 520, 0, 300, 0, 400}, distances.begin() + 2);
  EXPECT_EQ(feed(lidar, lidar_frame(2250, {})), 1U);
  EXPECT_EQ(feed(lidar, lidar_frame(0, distances)), 1U);
  EXPECT_EQ(lidar.degrees()[0], 510);
  EXPECT_EQ(lidar.degrees()[1], 350);
  EXPECT_EQ(lidar.degrees()[2], 0);
  EXPECT_EQ(lidar.slots()[75], 900);

  feed(lidar, lidar_frame(0, {}));
  EXPECT_EQ(lidar.degrees()[0], 0);
}

PLAIN_TEST(LidarFrames, TheLastDegreeAndSectorWrapAround) {
  LidarFrames lidar;
  feed(lidar, lidar_frame(0, {700}));
  EXPECT_EQ(lidar.degrees()[359], 700);
  feed(lidar, lidar_frame(35'000, {10, 20}));
  EXPECT_EQ(lidar.slots()[125], 20);
  EXPECT_EQ(lidar.degrees()[0], 20);
}

PLAIN_TEST(LidarFrames, ASectorThatIsMissedThreeTimesRunningIsOutOfDate) {
  LidarFrames lidar;
  const auto turn_from = [&](int first) {
    for (int sector = first; sector < 16; ++sector) feed(lidar, lidar_frame(sector * 2250, {500}));
    return lidar.has_full_turn();
  };
  EXPECT_TRUE(turn_from(0));
  EXPECT_TRUE(turn_from(1));
  EXPECT_TRUE(turn_from(1));
  EXPECT_FALSE(turn_from(1));
  EXPECT_TRUE(turn_from(0));
}

PLAIN_TEST(LidarFrames, BadFramesAreSkippedAndTheNextIsFound) {
  std::string corrupt = lidar_frame(0, {111});
  corrupt[14] ^= 1;
  const std::string cut = lidar_frame(0, {222, 222}).substr(0, 15);
  const std::string stream =
      "\xAA\xAA" + corrupt + lidar_frame(36'000, {333}) + cut + lidar_frame(9000, {444});
  for (const std::size_t step : {std::size_t{1}, std::size_t{7}, stream.size()}) {
    LidarFrames lidar;
    std::size_t used = 0;
    for (std::size_t at = 0; at < stream.size(); at += step) {
      used += feed(lidar, stream.substr(at, step));
    }
    EXPECT_EQ(used, 1U);
    EXPECT_EQ(lidar.slots()[9000], 444);
    EXPECT_EQ(std::ranges::count(lidar.slots(), 0), 35'999);
  }
}

PLAIN_TEST(LidarFrames, SoundFramesAreFoundAfterAnyDamage) {
  std::mt19937 random(1);
  LidarFrames lidar;
  const std::string good = lidar_frame(4500, std::vector(130, 1234));
  for (int round = 0; round < scaled(1000); ++round) {
    const std::vector<int> distances(random() % 100, static_cast<int>(random() % 16'000));
    feed(lidar, mutated(lidar_frame(static_cast<int>(random() % 0x10000), distances), random));
    // Together they are longer than any frame that a false header can announce.
    ASSERT_GE(feed(lidar, good + good), 2U);
    ASSERT_EQ(lidar.degrees()[50], 1234);
  }
}

PLAIN_TEST(BoardText, NumbersAreDecimalOrHexadecimalAndNothingElse) {
  EXPECT_EQ(parse_integer(" 0x1F\t"), 31);
  EXPECT_EQ(parse_integer("010"), 10);
  EXPECT_EQ(parse_integer("-5"), -5);
  for (const char* const bad : {"", "0x", "0x-1", "1.5", "1 2", "+-1", "2147483648"}) {
    EXPECT_EQ(parse_integer(bad), std::nullopt) << bad;
  }
  EXPECT_EQ(parse_pairs(" (1; 2)\n(0x3;-4) "), (Pairs{{1, 2}, {3, -4}}));
  for (const char* const bad : {"(1;2", "(1,2)", "(1;2)x", "(1;2;3)", "(1)"}) {
    EXPECT_EQ(parse_pairs(bad), std::nullopt) << bad;
  }
}

PLAIN_TEST(BoardText, CommandsAreSplitUnlessTheyNeedAShell) {
  EXPECT_EQ(parse_command(R"(play -q "%1" 'a b'c "" &)"), (Words{"play", "-q", "%1", "a bc", ""}));
  for (const char* const bad : {"", "&", "a | b", "a > b", "a \"$HOME\"", "a 'b", "a && b"}) {
    EXPECT_EQ(parse_command(bad), std::nullopt) << bad;
  }
}

PLAIN_TEST(BoardText, AnOverlongLineIsDroppedWhole) {
  LineSplitter splitter;
  EXPECT_EQ(splitter.feed("a\r\n\nb"), (Words{"a", ""}));
  EXPECT_EQ(splitter.feed(std::string(LineSplitter::kLongestLine, 'x')), Words{});
  EXPECT_EQ(splitter.feed("tail\nc\n"), Words{"c"});
}

PLAIN_TEST(BoardText, DamagedTextIsRefusedOrGivesSaneValues) {
  std::mt19937 random(2);
  int curves = 0;
  for (int round = 0; round < scaled(3000); ++round) {
    try {
      const Pairs pairs = parse_pairs(mutated("(0;0)(25;322)(35;999)", random)).value_or(Pairs{});
      static_cast<void>(SharpCurve(pairs)(round % 1024));
      const PowerCurve curve(pairs);
      ++curves;
      for (int power = 1; power <= 100; ++power) ASSERT_LE(curve(power - 1), curve(power));
    } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch): a refusal is fine
    }

    const std::string text = mutated("loc: 1 -2 3\r\nsay \"%1\" 'a b' &\n", random);
    LineSplitter whole;
    LineSplitter split;
    Words lines = split.feed(text.substr(0, text.size() / 2));
    for (const std::string& line : split.feed(text.substr(text.size() / 2))) lines.push_back(line);
    ASSERT_EQ(lines, whole.feed(text));
    for (const std::string& line : lines) {
      ASSERT_LE(parse_report(line, "loc:").value_or(std::vector<int>{}).size(), line.size() / 2);
      ASSERT_FALSE(parse_command(line).value_or(Words{"refused"}).empty());
    }
  }
  EXPECT_GT(curves, 0);
}

}  // namespace
}  // namespace sinew::test
