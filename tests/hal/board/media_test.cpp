// The board's camera, its daemons, the display and sound.
#include <linux/videodev2.h>

#include "helpers.hpp"

namespace sinew::test {
namespace {

/// A daemon's ends of its FIFOs, once it has been started.
struct Daemon {
  Daemon(const MockBoard& mock, const std::string& name)
      : commands(mock.bed.add_pipe("/run/" + name + ".in")),
        reports(mock.bed.add_pipe("/run/" + name + ".out")) {}
  void expect(std::string_view text) const { EXPECT_EQ(receive(commands, text.size()), text); }

  hal::DeviceFile commands;
  hal::DeviceFile reports;
};

PLAIN_TEST(BoardLineSensor, StartsItsDaemonLearnsAColourAndStopsIt) {
  Rig rig;
  hal::LineSensor& sensor = rig->line_sensor("video1");
  EXPECT_CONTAINS(failure_of(sensor), "init()");
  EXPECT_THROW(sensor.detect(), hal::DeviceError);
  sensor.init(true);
  EXPECT_EQ(rig.mock.bed.read("/log"), "line [start]\n");
  const Daemon daemon(rig.mock, "line");
  sensor.detect();
  daemon.expect("video_out 1\ndetect\n");
  send(daemon.reports, "hsv: 10 4 20 6 30 9\nloc: 1 2\nloc: a b c\nloc: -40 5 60\n");
  daemon.expect("hsv 10 6 20 9 30 13\n");
  const hal::LineSighting line = sensor.read();
  EXPECT_EQ(std::tuple(line.x, line.crossing, line.size), std::tuple(-40, 5, 60));
  EXPECT_EQ(sensor.target().saturation, 20);

  rig->stop();
  EXPECT_CONTAINS(failure_of(sensor), "init()");
  eventually([&] { return rig.mock.bed.read("/log") == "line [start]\nline [stop]\n"; });
}

PLAIN_TEST(BoardColorSensor, TakesTheCameraFromAnotherDaemonAndDropsShortLines) {
  Rig rig("<video1><objectSensor/></video1> <video2><colorSensor/></video2>");
  rig->object_sensor("video1").init(false);
  send(Daemon(rig.mock, "object").reports, "loc: 7 -8 9\n");
  EXPECT_EQ(rig->object_sensor("video1").read().y, -8);

  rig->color_sensor("video2").init(false);
  EXPECT_EQ(rig.mock.bed.read("/log"), "object [start]\nobject [stop]\ncolor [start]\n");
  const Daemon daemon(rig.mock, "color");
  daemon.expect("video_out 0\n");
  send(daemon.reports, "color: 9 9 9 9 9\ncolor: 0 1 2 66051 4 5\n");
  EXPECT_EQ(rig->color_sensor("video2").read().at(1, 0), (hal::Color{1, 2, 3}));
}

PLAIN_TEST(BoardSoundSensor, UsesADaemonThatIsAlreadyRunning) {
  Rig rig("<microphones><soundSensor/></microphones>");
  const Daemon daemon(rig.mock, "sound");
  auto& sensor = rig->get<hal::SoundSensor>();
  sensor.init(false);
  sensor.set_volume(3);
  daemon.expect("video_out 0\nvolcoeff 3\n");
  send(daemon.reports, "sound: 15 100 200\n");
  EXPECT_EQ(sensor.read().right, 200);
  EXPECT_EQ(rig.mock.bed.read("/log"), "");
}

PLAIN_TEST(BoardLineSensor, ADaemonThatFailsOrFallsSilentIsAnError) {
  Rig rig(R"(<video1><lineSensor/></video1> <video2><colorSensor silenceMs="1"/></video2>)");
  rig.mock.bed.add_program("line", "exit 4");
  EXPECT_CONTAINS(error_of<hal::DeviceError>([&] { rig->line_sensor("video1").init(false); }),
                  "line start ended with status 4");
  rig->color_sensor("video2").init(false);
  EXPECT_CONTAINS(failure_of(rig->color_sensor("video2")), "it has sent no reading for 1 ms");
}

PLAIN_TEST(BoardCamera, DecodesBothFormatsAsTriksRuntimeDoesAndRefusesAShortFrame) {
  Rig rig;
  constexpr std::size_t kPixels = 320 * 240;
  const std::string red_chroma = "\x5A\xF0";  // with a luma of 0x51
  std::string planar = std::string(kPixels, '\xEB') + std::string(kPixels, '\x80');
  planar[320 + 3] = '\x51';
  planar.replace(kPixels + 320 + 2, 2, red_chroma);
  std::string packed;
  for (std::size_t i = 0; i < kPixels; ++i) packed += {planar[i], planar[kPixels + i]};

  for (const auto& [format, bytes, spot, white] :
       {std::tuple{V4L2_PIX_FMT_NV16, planar, 0x0000FFU, 0xFFFFFFU},
        {V4L2_PIX_FMT_YUYV, packed, 0xEE0E0EU, 0xEBEBEBU}}) {
    rig.mock.camera_format = format;
    rig.mock.bed.write("/dev/video0", bytes);
    const hal::Photo photo = rig->camera().read();
    EXPECT_EQ(photo->at(3, 1).rgb(), spot);
    EXPECT_EQ(photo->at(319, 239).rgb(), white);
  }
  rig.mock.bed.write("/dev/video0", packed.substr(1));
  EXPECT_CONTAINS(error_of<hal::DeviceError>([&] { return rig->camera().read(); }), "cut short");
}

PLAIN_TEST(BoardDisplay, DrawsInTheScreensFormatAndThenUncoversIt) {
  Rig rig;
  rig->display().set_background({0, 0, 255});
  rig->display().set_pen_color({255, 0, 0});
  rig->display().draw_rectangle(10, 300, 10, 10, true);
  rig->display().redraw();
  EXPECT_EQ(rig.mock.pixel(15, 305), 0xF800);
  EXPECT_EQ(rig.mock.pixel(239, 319), 0x001F);
  EXPECT_EQ(rig.mock.pixel(240, 0), 0x1111);
  rig->stop();
  eventually([&] { return rig.mock.pixel(15, 305) == 0x1111; });
}

PLAIN_TEST(BoardDisplay, ALiveOneRepaintsByItself) {
  Rig rig;
  rig->display().set_background({0, 0, 255});
  rig->display().show_live();
  eventually([&] { return rig.mock.pixel(15, 305) == 0x001F; });
  rig->display().draw_rectangle(10, 300, 10, 10, true);
  eventually([&] { return rig.mock.pixel(15, 305) == 0; });
}

PLAIN_TEST(BoardSpeaker, PassesTextAndNamesAsOneArgument) {
  Rig rig;
  const auto logged = [&] {
    rig->speaker().finish();
    const std::string text = rig.mock.bed.read("/log");
    rig.mock.bed.write("/log", "");
    return text;
  };
  rig->speaker().say("\"; touch made $(touch made) %1 привет");
  EXPECT_EQ(logged(), "say [\"; touch made $(touch made) %1 привет]\n");
  EXPECT_NE(access(rig.mock.bed.real("/made").c_str(), F_OK), 0);
  rig->speaker().say("-5 degrees");
  EXPECT_EQ(logged(), "say [ -5 degrees]\n");

  rig.mock.bed.write("/a 'b'.WAV", "");
  rig->speaker().play_file(rig.mock.bed.real("/a 'b'.WAV"));
  EXPECT_EQ(logged(), "aplay [-q] [" + rig.mock.bed.real("/a 'b'.WAV") + "]\n");
  EXPECT_CONTAINS(error_of<hal::DeviceError>([&] { rig->speaker().play_file("absent.mp3"); }),
                  "No such file");
  EXPECT_CONTAINS(error_of<hal::DeviceError>([&] { rig->speaker().play_file("a.ogg"); }),
                  "WAV or MP3");
}

PLAIN_TEST(BoardSpeaker, SynthesisesATone) {
  Rig rig;
  rig.mock.bed.add_program("aplay", "cat > tone");
  rig->speaker().play_tone(4000, 500ms);
  rig->speaker().finish();
  const std::string bytes = rig.mock.bed.read("/tone");
  ASSERT_EQ(bytes.size(), 16'000U);
  std::array<std::int16_t, 4> wave{};
  std::memcpy(wave.data(), &bytes[8000], sizeof wave);
  EXPECT_EQ(wave, (std::array<std::int16_t, 4>{0, 16'000, 0, -16'000}));
}

PLAIN_TEST(BoardSpeaker, AStopCutsSoundsOff) {
  Rig rig;
  rig.mock.bed.add_program("say", "echo > started; exec sleep 1000");
  rig.mock.bed.add_program("aplay", "exec sleep 1000");
  rig->speaker().say("a long story");
  rig->speaker().play_tone(440, 1h);
  eventually([&] { return !rig.mock.bed.read("/started").empty(); });
  rig->stop();
  rig->speaker().finish();
}

PLAIN_TEST(BoardSpeaker, WindingDownEndsMotorsAndTonesAndLetsSpeechFinish) {
  Rig rig;
  const hal::DeviceFile cue = rig.mock.bed.add_pipe("/cue");
  rig.mock.bed.add_program("say", "read word < cue; echo $word > said");
  rig.mock.bed.add_program("aplay", "exec sleep 1000");
  rig->motor("M1").set_power(50);
  rig->speaker().say("goodbye");
  rig->speaker().play_tone(440, 1h);
  rig->wind_down();
  rig->motor("M1").set_power(50);
  EXPECT_EQ(rig.mock.coprocessor.written(0x14), 0);
  send(cue, "all\n");
  rig->speaker().finish();
  EXPECT_EQ(rig.mock.bed.read("/said"), "all\n");
}

PLAIN_TEST(BoardSpeaker, AMissingPlayerIsAnError) {
  Rig rig(R"(<say command="/sys/no-player %1"/>)");
  EXPECT_CONTAINS(error_of<hal::DeviceError>([&] { rig->speaker().say("hello"); }),
                  "/sys/no-player");
}

}  // namespace
}  // namespace sinew::test
