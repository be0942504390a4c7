#include <thread>

#include "../helpers.hpp"
#include "support/probes.hpp"

namespace sinew::hal {
namespace {

SimulatorOptions with_input(std::string_view text) { return {.input = parse_input(text, "i.txt")}; }

std::string input_error_for(std::string_view text) {
  return error_of<InputError>([&] { return with_input(text); });
}

std::string xml_world_error(const std::string& bytes) {
  return error_of<InputError>([&] { return parse_world(bytes, "w.xml"); });
}

std::string region_of(const std::string& head, const std::string& id) {
  return head +
         "<root><world>\r<regions><region type='rectangle' x='0' y='0' width='1' height='1'\r"
         "id='" +
         id + "'/></regions></world></root>";
}

PLAIN_TEST(Text, KeepsEveryLineAndCharacterOfALongFile) {
  std::string bytes;
  std::string text;
  for (int i = 0; i < 30000; ++i) {
    bytes += "\xFF\r\n\xB8\r\r\xE0\n";
    text += "я\nё\n\nа\n";
  }
  const Encoding cyrillic("windows-1251");
  EXPECT_EQ(read_text(bytes, "t", cyrillic), text);
  EXPECT_EQ(read_text(encode_text(text, Encoding("UTF-16")), "t", cyrillic), text);
  EXPECT_CONTAINS(error_of<InputError>([&] { return read_text(bytes + '\x98', "t", cyrillic); }),
                  "t:120001: this is not windows-1251 text");
}

PLAIN_TEST(Text, XmlIsInTheEncodingThatItsMarkOrDeclarationNames) {
  const std::string utf16 = region_of("<?xml version='1.0' encoding='UTF-16'?>", "да");
  for (const std::string& bytes :
       {region_of("<?xml version='1.0' encoding='windows-1251'?>", "\xE4\xE0"),
        region_of("\uFEFF<?xml version='1.0' encoding='windows-1251'?>", "да"),
        region_of("<!-- \xE4 --><!-- --><!-- \xE0 -->", "да"), utf16,
        encode_text(utf16, Encoding("UTF-16"))}) {
    EXPECT_EQ(parse_world(bytes, "w.xml").regions.at(0).id, "да");
  }
}

PLAIN_TEST(Text, XmlWithBadBytesOutsideCommentsIsRefused) {
  EXPECT_CONTAINS(xml_world_error(region_of("<!-- \xE4 -->", "\xE4\xE0")),
                  "w.xml:3: this is not UTF-8 text; save the file as UTF-8, or name its encoding");
  EXPECT_CONTAINS(xml_world_error(region_of("<?xml version='1.0' encoding='utf-8'?>", "\xE4")),
                  "w.xml:3: this is not utf-8 text, as its XML declaration says");
  EXPECT_CONTAINS(xml_world_error(region_of("<?xml version='1.0' encoding='elvish'?>", "a")),
                  "w.xml:1: \"elvish\" is no encoding");
}

TASK_TEST(Feed, GivesEachReaderEveryEventInOrder) {
  Feed<int> feed;
  Scope scope;
  for (int i = 0; i < 4; ++i) {
    scope.go([reader = feed.subscribe()]() mutable {
      for (int expected = 0; expected < 1000; ++expected) ASSERT_EQ(reader.receive(), expected);
    });
  }
  std::jthread publisher([&] {
    for (int i = 0; i < 1000; ++i) feed.publish(i);
  });
  scope.join();
}

VIRTUAL_TEST(Feed, AReaderThatFallsFarBehindLosesTheOldest) {
  Feed<std::size_t> feed;
  auto reader = feed.subscribe();
  for (std::size_t i = 0; i < Feed<int>::kBacklog + 5; ++i) feed.publish(i);
  EXPECT_EQ(reader.receive(), 5U);
}

SEEDED_TEST(Feed, ACaseThatLosesConsumesNothing) {
  Mailbox mailbox;
  auto reader = mailbox.arrivals().subscribe();
  mailbox.deliver({1, "a"});
  mailbox.deliver({2, "b"});
  std::string heard;
  std::string received;
  for (int i = 0; i < 4; ++i) {
    select(on(reader.receiving(), [&](const Mail& mail) { heard += mail.text; }),
           on(mailbox.receiving(), [&](const Mail& mail) { received += mail.text; }));
  }
  EXPECT_EQ(heard, "ab");
  EXPECT_EQ(received, "ab");
}

VIRTUAL_TEST(Keys, LatchAPressUntilAskedAndWakeOnlyForTheirKey) {
  Simulator simulator({},
                      with_input("1 key up\n2 key ENTER down\n3 key Left down\n4 key Enter up"));
  Keys& keys = simulator.robot().keys();
  keys.pressed(Key::enter);
  EXPECT_EQ(now(), TimePoint(2s));
  EXPECT_FALSE(keys.is_pressed(Key::up));
  EXPECT_TRUE(keys.was_pressed(Key::up));
  EXPECT_FALSE(keys.was_pressed(Key::up));
  sleep_for(1500ms);
  EXPECT_EQ(keys.held(), Key::enter);
  EXPECT_TRUE(simulator.input_pending());
  EXPECT_FALSE(with_timeout(1h, [&] { keys.pressed(Key::enter); }));
  EXPECT_EQ(keys.held(), Key::left);
  EXPECT_FALSE(simulator.input_pending());
}

VIRTUAL_TEST(Keys, QuickPressesOfOneKeyAllCount) {
  Simulator simulator({}, with_input("1 key Up\n1.05 key Up\n1.1 key Up\n1.1 key Up"));
  auto events = simulator.robot().keys().events().subscribe();
  sleep_for(1h);
  std::string seen;
  while (const auto event = events.try_receive()) seen += event->pressed ? 'v' : '^';
  EXPECT_EQ(seen, "v^v^v^v^");
}

VIRTUAL_TEST(Keys, AFailureReachesWaitsAndPolls) {
  Keys keys;
  const Task<> waiter = spawn([&] { keys.pressed(Key::up); });
  yield();
  keys.fail("unplugged");
  EXPECT_EQ(error_of<DeviceError>([&] { waiter.join(); }), "port keys: unplugged");
  EXPECT_THROW(keys.was_pressed(Key::up), DeviceError);
  keys.report(Key::up, true);
  EXPECT_TRUE(keys.was_pressed(Key::up));
}

VIRTUAL_TEST(Gamepad, HoldsAButtonBrieflyAndLetsGoWhenItsKeepaliveStops) {
  using enum GamepadEvent::Kind;
  Simulator simulator({}, with_input("1 keepalive 2000\n1 pad 1 -50 100\n1 btn 3\n1 wheel -7"));
  Gamepad& gamepad = simulator.robot().gamepad();
  auto events = gamepad.events().subscribe();
  EXPECT_FALSE(gamepad.connected());
  sleep_for(1400ms);
  EXPECT_EQ(gamepad.pad(1).value_or(Gamepad::Touch{}).x, -50);
  EXPECT_FALSE(gamepad.pad(1'000'000));
  EXPECT_EQ(gamepad.wheel(), -7);
  EXPECT_TRUE(gamepad.is_pressed(3));
  sleep_for(200ms);
  EXPECT_FALSE(gamepad.is_pressed(3));
  EXPECT_TRUE(gamepad.was_pressed(3));
  EXPECT_FALSE(gamepad.was_pressed(3));
  for (const auto kind : {connected, pad, button, wheel, pad_up, disconnected}) {
    EXPECT_EQ(events.receive().kind, kind);
  }
  EXPECT_EQ(now(), TimePoint(3s));
  EXPECT_FALSE(gamepad.pad(1));
}

VIRTUAL_TEST(TimedInput, ComesInOrderOfTimeAndThenOfLines) {
  Simulator simulator({}, with_input("2 mail 7 c\n1 mail 8 a\n1 mail -1 b  # b"));
  Mailbox& mailbox = simulator.robot().mailbox();
  EXPECT_EQ(mailbox.receive().hull, 8);
  EXPECT_EQ(mailbox.receive().text, "b  # b");
  EXPECT_EQ(mailbox.receive().text, "c");
  EXPECT_EQ(now(), TimePoint(2s));
}

VIRTUAL_TEST(TimedInput, AReaderKeepsUpWithAnyNumberAtOneTime) {
  constexpr int kCount = 8 * Feed<Mail>::kBacklog;
  std::string text;
  for (int i = 0; i < kCount; ++i) text += "1 mail " + std::to_string(i) + " hello\n";
  Simulator simulator({}, with_input(text));
  auto arrivals = simulator.robot().mailbox().arrivals().subscribe();
  for (int i = 0; i < kCount; ++i) ASSERT_EQ(arrivals.receive().hull, i);
  for (int i = 0; i < kCount; ++i) ASSERT_EQ(simulator.robot().mailbox().receive().hull, i);
}

PLAIN_TEST(TimedInput, ReadsFilesAsPeopleSaveThem) {
  const std::string utf16(
      "\xFF\xFE"
      "2\0 \0m\0a\0i\0l\0 \0"
      "3\0 \0\x4F\x04\r\0\n\0",
      26);
  for (const std::string& text :
       {utf16, std::string("\xEF\xBB\xBF# \xFF\r\n\r\n \t2.0\tMail  3  я \r\n"),
        std::string("#\r2 mail 3 я")}) {
    const std::vector<TimedInput> input = parse_input(text, "i.txt");
    ASSERT_EQ(input.size(), 1U);
    EXPECT_EQ(input[0].time, 2s);
    EXPECT_EQ(std::get<Mail>(input[0].event).text, "я");
  }
  EXPECT_EQ(load_input(SINEW_EXAMPLE_WORLDS "/enter.txt").size(), 5U);
}

PLAIN_TEST(TimedInput, ABadLineIsRefusedWithFileLineAndCause) {
  EXPECT_EQ(input_error_for("#\r\n\r\n1,5 key Up"),
            "i.txt:3: \"1,5\" must be a time in seconds, such as 2.5");
  EXPECT_EQ(input_error_for("1 key Space"),
            "i.txt:1: \"Space\" must be Up, Down, Left, Right, Enter, Esc or Power");
  EXPECT_EQ(input_error_for("1 mail hello"), "i.txt:1: \"hello\" must be the sender's hull number");
  EXPECT_CONTAINS(input_error_for("1 mail 1 \xFF"), "i.txt:1: this is not UTF-8 text");
  for (const char* const line : {"-1 key Up", "nan key Up", "1", "1 key Up twice", "1 pad 1 0",
                                 "1 pad 1 101 0", "1 pad 99 0 0", "1 btn 1 sideways", "1 jump"}) {
    EXPECT_TRUE(input_error_for(line).starts_with("i.txt:1: ")) << line;
  }
}

VIRTUAL_TEST(TimedInput, DamagedFilesAreRefusedOrPlayed) {
  const std::string text =
      "1 key Up\n1.1 key Up down\n2 pad 1 5 -5\n2 pad 1 up\n3 btn 2\n3 wheel 9\n4 keepalive 5\n"
      "5 custom x\n6 mail 1 hello\n";
  const int refused = count_refused_mutants(text, 1000, [](const std::string& mutant) {
    const Simulator simulator({}, with_input(mutant));
    sleep_for(1h);
  });
  EXPECT_GT(refused, 500);
  EXPECT_LT(refused, 1000);
}

}  // namespace
}  // namespace sinew::hal
