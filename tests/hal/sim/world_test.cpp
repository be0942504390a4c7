#include <unistd.h>

#include "../helpers.hpp"
#include "support/folder.hpp"

namespace sinew::hal {
namespace {

World parse(const std::string& xml) { return parse_world(xml, "w.xml"); }

std::string with_wall(const std::string& attributes) {
  return "<root>\n<world><walls>\n<wall " + attributes + "/>\n</walls></world></root>";
}

std::string with_robot(const std::string& parts) {
  return "<root><world/><robots><robot>" + parts + "</robot></robots></root>";
}

std::string error_for(const std::string& xml) {
  return error_of<InputError>([&] { return parse(xml); });
}

void expect_pose(const Pose& pose, double x, double y, double heading) {
  EXPECT_NEAR(pose.position.x, x, 1e-9);
  EXPECT_NEAR(pose.position.y, y, 1e-9);
  EXPECT_EQ(pose.heading, heading);
}

PLAIN_TEST(World, AppliesItsUnitToEveryLength) {
  const std::map<std::string, double> units{{"", 0.35},
                                            {"<settings/>", 0.35},
                                            {"<settings sizeUnit='mm'/>", 0.1},
                                            {"<settings sizeUnit='cm'/>", 1},
                                            {"<settings sizeUnit='m'/>", 100}};
  for (const auto& [settings, cm] : units) {
    const World world = parse(R"(<root><world>
        <walls><wall begin="1:-2" end="3.5:4e1" stroke-width="6"/></walls>
        <robot><startPosition x="7" y="8" direction="-90"/></robot></world>
        <robots><robot><sensors>
          <sensor port="D1" type="a::TrikSonarSensor" position="9:10" direction="30"/>
        </sensors></robot></robots>)" +
                              settings + "</root>");
    ASSERT_EQ(world.walls.size(), 1U);
    expect_pose({world.walls[0].begin}, cm, -2 * cm, 0);
    expect_pose({world.walls[0].end}, 3.5 * cm, 40 * cm, 0);
    EXPECT_DOUBLE_EQ(world.walls[0].thickness, 6 * cm);
    expect_pose(world.start, 7 * cm, 8 * cm, -90);
    expect_pose(world.sensors.at("D1").pose, 9 * cm - 8.75, 10 * cm - 8.75, 30);
  }
}

PLAIN_TEST(World, AWallWithoutAWidthIsTenPixelsThick) {
  EXPECT_EQ(parse(with_wall("begin='0:0' end='1:1'")).walls[0].thickness, 3.5);
  EXPECT_EQ(parse(with_wall("begin='0:0' end='1:1' stroke-width='0'")).walls[0].thickness, 3.5);
}

PLAIN_TEST(World, StartsWhereTheRobotWasSavedOrElseAtTheMarker) {
  const std::string marker = "<startPosition x='100' y='0' direction='9'/></robot>";
  const std::string saved = "<robot position='75:-25' direction='5'>" + marker;
  const std::string unsaved = "<robot>" + marker;
  expect_pose(parse("<root><world>" + saved + "</world></root>").start, 35, 0, 5);
  expect_pose(parse("<root><world/><robots>" + saved + "</robots></root>").start, 35, 0, 5);
  expect_pose(parse("<root><world>" + unsaved + "</world></root>").start, 35, 0, 9);
  expect_pose(parse("<root><world/><robots>" + unsaved + "</robots></root>").start, 35, 0, 9);
}

PLAIN_TEST(World, PlacesCountFromTheCornerOfABodyOfAnySize) {
  const World world = parse(R"(<root><world><robot position="1:2" width="40" height="20"/></world>
      <robots><robot><sensors><sensor port="A1" type="LightSensor" position="40:0"/></sensors>
      </robot></robots><settings sizeUnit="cm"/></root>)");
  expect_pose({world.body_size}, 40, 20, 0);
  expect_pose(world.start, 21, 12, 0);
  expect_pose(world.sensors.at("A1").pose, 20, -10, 0);
  EXPECT_CONTAINS(error_for("<root><world><robot width='0' height='9'/></world></root>"),
                  "a pixel or more");
}

PLAIN_TEST(World, TakesTriksRobotAmongThoseOfOtherKits) {
  const std::string lego = "<robot id='ev3KitUsbRobot'><wheels left='B' right='C'/></robot>";
  for (const char* const id : {"trikKitRobot", "trikV62KitRobot"}) {
    const World world = parse("<root><world/><robots>" + lego + "<robot id='" + id +
                              "'><wheels left='M1'/></robot></robots></root>");
    EXPECT_EQ(world.left_wheel, "M1");
    EXPECT_EQ(world.unmodelled, Names{});
  }
  EXPECT_EQ(parse("<root><world/><robots>" + lego + "</robots></root>").unmodelled,
            Names{"the robot \"ev3KitUsbRobot\", which is not TRIK's"});
}

PLAIN_TEST(World, ReadsBallsSkittlesAndCubes) {
  const World world = parse(R"(<root><world>
      <balls><ball x="1" y="2"/><ball begin="0:0" diameter="10"/></balls>
      <skittles><skittle x="3"/></skittles>
      <cubes><cube begin="10:10" rotation="90"/></cubes></world><settings sizeUnit="cm"/></root>)");
  ASSERT_EQ(world.items.size(), 4U);
  expect_pose(world.items[0].pose, 1, 2, 0);
  expect_pose(world.items[1].pose, 5, 5, 0);
  expect_pose(world.items[3].pose, 8, 12, 90);
  EXPECT_EQ(world.items[3].shape, Item::Shape::square);
  const std::array sizes{9.8, 9.3, 6.3, 4.0};
  for (std::size_t i = 0; i < sizes.size(); ++i) EXPECT_NEAR(world.items[i].size, sizes[i], 1e-9);
  EXPECT_EQ(world.unmodelled, Names{});

  std::string crowd = "<root><world><balls>";
  for (int i = 0; i <= 10'000; ++i) crowd += "<ball/>";
  EXPECT_CONTAINS(error_for(crowd + "</balls></world></root>"), "beyond the limit of 10,000");
}

PLAIN_TEST(World, KnowsAPortByItsNameAlone) {
  const World world = parse(with_robot("<wheels left='M1###output###М1$$$A###' right=''/>"));
  EXPECT_EQ(world.left_wheel, "M1");
  EXPECT_EQ(world.right_wheel, "");
}

VIRTUAL_TEST(World, TheRobotHasOnlyTheSensorsThatItLists) {
  const World world = parse(with_robot(R"(<sensors>
      <sensor port="A1###input" type="x::SoundSensor" position="0:0"/>
      <sensor port="A5###input" type="x::RangeSensor" position="0:0"/>
      <sensor port="A2###input" type="" position="0:0"/>
      <sensor port="S1###output" type="" position="0:0"/>
      <sensor port="M1###output" type="x::Motor" position="0:0"/></sensors>)"));
  EXPECT_EQ(world.unmodelled, Names{"the SoundSensor on A1"});
  Simulator simulator(world, {.devices = {{"A2", "lightSensor"}}});
  Robot& robot = simulator.robot();
  EXPECT_EQ(robot.all<Sensor>(), std::vector{&robot.sensor("A5")});
  EXPECT_EQ(robot.sensor("A5").read(), 80);
  EXPECT_EQ(robot.all<Servo>().size(), 6U);
  EXPECT_EQ(robot.find<Lidar>(), nullptr);
  EXPECT_EQ(error_of<DeviceError>([&] { return robot.line_sensor("video2").read(); }),
            "port video2: the world gives the robot no camera");
  EXPECT_THROW(robot.line_sensor("video2").detect(), DeviceError);
  EXPECT_THROW(robot.camera().read(), DeviceError);
  EXPECT_EQ(Simulator(parse(with_robot(""))).robot().all<Sensor>().size(), 9U);
}

VIRTUAL_TEST(World, OneForThe2014ControllerKeepsItsNamesForThePorts) {
  Simulator simulator(parse(
      with_robot("<sensors><sensor port='B3###input###M3' type='x::EncoderSensor'/></sensors>")));
  const Robot& robot = simulator.robot();
  EXPECT_EQ((Names{robot.encoder("B4").port(), robot.servo("C1").port(), robot.servo("E3").port(),
                   robot.encoder("E3").port()}),
            (Names{"E4", "S1", "S6", "E3"}));
  EXPECT_EQ(Simulator().robot().find<Encoder>("B4"), nullptr);
}

PLAIN_TEST(World, NamesWhatIsNotModelled) {
  EXPECT_EQ(parse(R"(<root><world><balls><ball/><ball/></balls><cubes><cube/></cubes><skittles/>
                     </world>
                     <settings realisticMotors="true" realisticPhysics="true"/></root>)")
                .unmodelled,
            (Names{"2 balls", "1 cube", "the setting realisticPhysics"}));
}

/// Two pixels: red and transparent.
constexpr const char* kSmallPng =
    "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAYAAAD0In+KAAAAD0lEQVR4nGP4z8AARAwMAAz8Af9c/RSVAAAAAElF"
    "TkSuQmCC";
/// Claims to be 30,000 pixels square.
constexpr const char* kHugePng =
    "iVBORw0KGgoAAAANSUhEUgAAdTAAAHUwCAYAAABmJ/i6AAAACUlEQVR4nGMAAAABAAFe/335AAAAAElFTkSuQmCC";
/// One pixel of grey 64.
constexpr const char* kSmallJpeg =
    "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"
    "AQEBAQEBAQEBAQEBAQEBAQEBAQEBAQH/wAALCAABAAEBAREA/8QAFAABAAAAAAAAAAAAAAAAAAAACv/EABQQAQAA"
    "AAAAAAAAAAAAAAAAAAD/2gAIAQEAAD8AP+//2Q==";

std::string with_picture(const std::string& path, const std::string& content) {
  return R"(<root><world><images><image imageId="p" rect="0:-20:80:40" position="-8:0"/></images>
    </world><settings sizeUnit="cm"/>
    <blobs><images><image imageId="p" path=")" +
         path + "\">" + content + "</image></images></blobs></root>";
}

Color floor_at(World world, Point place) {
  world.start = {place};
  world.camera = {};
  world.floor_color = kBlue;
  return Simulator(world).robot().color_sensor("video1").read().at(1, 1);
}

const std::string& everything() {
  static const std::string xml = std::string(R"(<root><world>
    <walls><wall begin="90:0" end="90:50" stroke-width="2"/></walls>
    <balls><ball x="40" y="9" diameter="8"/></balls><cubes><cube begin="9:40" rotation="9"/></cubes>
    <colorFields>
      <line begin="0:0" end="9:9" stroke="#80ff0000" stroke-width="3" stroke-style="dashdot"/>
      <ellipse id="e" begin="40:30" end="0:10" fill="blue" fill-style="solid"/>
      <cubicBezier begin="1:2" cp1="3:4" cp2="5:6" end="7:8"/>
      <stylus><stylusLine begin="1:1" end="2:2"/><stylusLine begin="2:2" end="3:1"/></stylus>
      <star/>
    </colorFields>
    <regions>
      <region id="plain" x="1" y="2" text="a"/>
      <region type="bound" boundItem="e" stroke="4" visible="false"/>
      <region id="lost" type="bound" boundItem="f"/>
    </regions>
    <background backgroundRect="0:0:20:10" path="a.png">)") +
                                 kSmallPng + R"(</background></world>
    <robots><robot position="0:0" direction="5" width="17.5" height="17.5"><sensors>
      <sensor port="A1###x" type="a::TrikLightSensor" position="17:9"/>
      <sensor port="D1" type="a::TouchSensor" position="17:9"/>
      <sensor port="Video2Port" type="a::TrikVideoCamera" position="18.75:8.75" direction="3"/>
      <sensor port="LidarPort" type="a::LidarSensor" position="8.75:9.75"/>
    </sensors></robot></robots>
    <settings sizeUnit="cm" realisticSensors="true"/></root>)";
  return xml;
}

PLAIN_TEST(World, ReadsPaintRegionsAndEveryKindOfSensor) {
  const World world = parse(everything());
  ASSERT_EQ(world.paint.size(), 4U);
  EXPECT_EQ(std::tie(world.paint[0].color, world.paint[0].width, world.paint[0].pen),
            std::tuple(Color{255, 0, 0, 128}, 3, Paint::Pen::dash_dot));
  EXPECT_EQ(world.paint[1].fill, kBlue);
  EXPECT_EQ(world.paint[2].points.at(2).x, 5);
  EXPECT_EQ(world.paint[3].points.size(), 4U);
  ASSERT_EQ(world.regions.size(), 2U);
  EXPECT_EQ(world.regions[0].shape, Region::Shape::ellipse);
  EXPECT_DOUBLE_EQ(world.regions[0].size.x, 70);
  const Region& bound = world.regions[1];
  EXPECT_EQ(std::tie(bound.corner.y, bound.size.x, bound.band, bound.visible),
            std::tuple(10, 40, 4, false));
  EXPECT_EQ(world.pictures.size(), 1U);
  EXPECT_EQ(world.sensors.at("A1").type, SensorType::light);
  EXPECT_EQ(world.sensors.at("D1").type, SensorType::touch);
  expect_pose(world.camera, 10, 0, 3);
  expect_pose(world.lidar, 0, 1, 0);
  EXPECT_TRUE(world.noisy_sensors && !world.noisy_motors);
  EXPECT_EQ(world.unmodelled,
            (Names{"1 of the paint <star>",
                   "the region \"lost\", which is bound to no rectangle or ellipse"}));
}

VIRTUAL_TEST(World, SensorsSeeItsFloorPictures) {
  const World png = parse(with_picture("C:/a.png", kSmallPng));
  EXPECT_EQ(floor_at(png, {-4, 0}), kRed);
  EXPECT_EQ(floor_at(png, {-12, 0}), kBlue);
  EXPECT_EQ(floor_at(png, {66, 0}), kBlue);
  EXPECT_EQ(floor_at(parse(with_picture("a.jpg", kSmallJpeg)), {66, 0}), (Color{64, 64, 64}));
  const World svg = parse(with_picture("a.svg", R"(<![CDATA[
      <svg xmlns="http://www.w3.org/2000/svg" width="10" height="10">
        <rect x="5" width="5" height="5" fill="red"/></svg>]]>)"));
  EXPECT_EQ(floor_at(svg, {66, -10}), kRed);
  EXPECT_EQ(floor_at(svg, {66, 10}), kBlue);
}

VIRTUAL_TEST(World, ItsBackdropIsInThePictureOfTheRunAndHiddenFromSensors) {
  std::string xml = with_picture("a.png", kSmallPng);
  xml.insert(xml.find(" rect="), " isBackground='true'");
  xml.insert(xml.find(" sizeUnit="), " backgroundColor='lime'");
  const World world = parse(xml);
  EXPECT_EQ(floor_at(world, {-4, 0}), kBlue);
  Simulator simulator(world);
  EXPECT_EQ(simulator.robot().sensor("A5").read(), 0);
  const Image picture = decode_image(simulator.picture(PictureFormat::png), "picture");
  for (const std::uint32_t color : {0xFFFF0000, 0xFF00FF00}) {
    EXPECT_GT(std::ranges::count(picture.pixels, color), 1000);
  }
}

VIRTUAL_TEST(World, LooksBesideItselfForAPictureThatItOnlyNames) {
  const test::Folder folder;
  const auto load = [file = folder.write("w.xml", with_picture(R"(C:\fields\floor.png)", ""))] {
    return load_world(file);
  };
  EXPECT_CONTAINS(load().unmodelled.at(0), "neither in the file nor beside it");
  Simulator().save_picture(folder / "floor.png");
  EXPECT_EQ(load().pictures.size(), 1U);
  folder.write("floor.png", std::string((16 << 20) + 1, ' '));
  EXPECT_CONTAINS(error_of<InputError>(load), "limit of 16 MiB");
}

PLAIN_TEST(World, ABadPictureOrPaintIsRefusedWithFileLineAndCause) {
  EXPECT_EQ(error_for(with_picture("a.png", "?")), "w.xml:3: the picture is not base64");
  EXPECT_EQ(error_for(with_picture("a.png", "AAAA")),
            "w.xml:3: this is neither a PNG nor a JPEG picture");
  EXPECT_EQ(error_for(with_picture("a.svg", "circle")), "w.xml:3: bad SVG");
  EXPECT_TRUE(error_for(with_picture("a.png", std::string(kSmallPng, 60)))
                  .starts_with("w.xml:3: bad PNG: "));
  EXPECT_TRUE(error_for(with_picture("a.jpg", std::string(kSmallJpeg, 60)))
                  .starts_with("w.xml:3: bad JPEG: "));
  EXPECT_EQ(error_for(with_picture("a.png", kHugePng)),
            "w.xml:3: a picture of 30000 by 30000 is larger than the limit of 32 megapixels, or "
            "32767 on a side");
  EXPECT_EQ(error_for("<root><world><colorFields>\n<line begin='0:0' end='1:1' stroke='blak'/>"
                      "</colorFields></world></root>"),
            "w.xml:2: <line> has stroke=\"blak\", which must be a colour such as red, #ff0000 or "
            "#80ff0000");
  EXPECT_EQ(error_for("<root><world><colorFields><line begin='-2e5:0' end='2e5:0' stroke-width='1' "
                      "stroke-style='dot'/></colorFields></world></root>"),
            "w.xml:1: <line> is beyond the limit of 100,000 dashes in all");
  EXPECT_EQ(error_for(with_wall("begin='0:0' end='1e6:0'")),
            "w.xml:3: <wall> has end=\"1e6:0\", which must be within 1 km");
}

VIRTUAL_TEST(World, DamagedFilesAreRefusedOrRun) {
  int run = 0;
  const int refused = count_refused_mutants(everything(), 500, [&](const std::string& mutant) {
    const World world = parse(mutant);
    Simulator simulator(world);
    drive(simulator.robot(), 100, 90, 100ms);
    if (!world.equipment || world.equipment->camera) simulator.robot().line_sensor("video1").read();
    for (Sensor* const sensor : simulator.robot().all<Sensor>()) sensor->read();
    for (Lidar* const lidar : simulator.robot().all<Lidar>()) lidar->read();
    if (++run % 20 == 0) static_cast<void>(simulator.picture(PictureFormat::svg));
  });
  EXPECT_GT(refused, 100);
  EXPECT_GT(run, 50);
}

PLAIN_TEST(World, ReadsFilesAsWindowsSavesThem) {
  const std::string xml =
      "<root>\r\n<world><walls><wall begin='0:0'\r\n end='100:0'/></walls>"
      "</world></root>\r\n";
  std::string utf16 = "\xFF\xFE";
  for (const char letter : xml) utf16 += {letter, '\0'};
  for (const std::string& bytes : {xml, "\xEF\xBB\xBF" + xml, utf16}) {
    EXPECT_DOUBLE_EQ(parse(bytes).walls.at(0).end.x, 35);
  }
}

PLAIN_TEST(World, ReadsTheEncodingThatItIsToldAndGuessesNone) {
  const std::string xml =
      "<root><world><regions><region text='\xE4\xE0'/></regions></world></root>";
  EXPECT_EQ(parse_world(xml, "w.xml", Encoding("windows-1251")).regions.at(0).text, "да");
  EXPECT_TRUE(error_for(xml).starts_with("w.xml:1: "));
}

PLAIN_TEST(World, ABadOneIsRefusedWithFileLineAndCause) {
  EXPECT_EQ(error_for(with_wall("begin='1,5:2' end='0:0'")),
            "w.xml:3: <wall> has begin=\"1,5:2\", which must be a point such as 10:-2.5");
  EXPECT_EQ(error_for("\xEF\xBB\xBF" + with_wall("begin='0:0'")),
            "w.xml:3: <wall> lacks end, which must be a point such as 10:-2.5");
  EXPECT_EQ(error_for("<root>\n<world>\n</root>"), "w.xml:3: bad XML: Start-end tags mismatch");
  EXPECT_EQ(error_for("<config/>"),
            "w.xml:1: <config> holds no <world>, so this is not a TRIK Studio world");
  EXPECT_EQ(error_for("<root><world/>\n<settings sizeUnit='ft'/></root>"),
            "w.xml:2: <settings> has sizeUnit=\"ft\", which must be px, mm, cm or m");
  EXPECT_EQ(error_for(with_robot("<wheels left='S1'/>")),
            "w.xml:1: <wheels> has left=\"S1\", which must be a port from M1 to M4");
  EXPECT_EQ(error_for("PK\x03\x04"),
            "w.xml: this is an archive; a project's name must end in .qrs");
  for (const char* const point : {"5", "1:2:3", ":", "nan:0", "0:inf", "1e300:0", "1px:0"}) {
    EXPECT_THROW(parse(with_wall(std::string("end='0:0' begin='") + point + "'")), InputError);
  }
  EXPECT_THROW(parse(with_wall("begin='0:0' end='1:1' stroke-width='-1'")), InputError);
  EXPECT_THROW(parse(with_robot("<sensors><sensor port='E1' type='RangeSensor'/></sensors>")),
               InputError);
  EXPECT_THROW(parse(""), InputError);
}

PLAIN_TEST(World, AFileThatCannotBeReadIsRefusedWithTheCause) {
  EXPECT_EQ(error_of<InputError>([] { return load_world("absent.xml"); }),
            "absent.xml: cannot read it: No such file or directory");
  EXPECT_EQ(error_of<InputError>([] { return load_world("."); }),
            ".: cannot read it: Is a directory");
  EXPECT_EQ(error_of<InputError>([] { return load_world("/dev/zero"); }),
            "/dev/zero: the file is larger than the limit of 16 MiB");
}

VIRTUAL_TEST(World, LoadsTheWorldsThatStudioShips) {
  const std::string folder = SINEW_TRIK_SAMPLES;
  if (access(folder.c_str(), R_OK) != 0) GTEST_SKIP() << "no samples in " << folder;

  // The sensor is at (85, 285) px and looks right, at a wall whose face is at x = 202.
  const World box = load_world(folder + "/world-along-the-box.xml");
  EXPECT_EQ(box.left_wheel, "M3");
  EXPECT_EQ(box.unmodelled, Names{});
  EXPECT_EQ(Simulator(box).robot().sensor("A1").read(), 41);

  const World maze = load_world(folder + "/world-labyrinth-legacy.xml");
  EXPECT_EQ(maze.walls.size(), 12U);
  expect_pose(maze.start, -376 * 0.35, -326 * 0.35, 0);
  EXPECT_EQ(maze.unmodelled, Names{});
  EXPECT_NE(maze.rules, nullptr);
  EXPECT_EQ(maze.regions.at(1).text, "Финиш");
  EXPECT_EQ(Simulator(maze).report().regions.at(0).id, "start zone");

  World line = load_world(folder + "/world-straight-to-the-line.xml");
  expect_pose(line.start, 66.9264 + 8.75, 8.75, 0);
  line.start.position.x = 0;
  EXPECT_EQ(line.unmodelled, Names{});
  // The sensor is 11.28 cm ahead of the centre, and half dark at the line's edge, x = 86.78.
  Simulator simulator(line);
  select(on(simulator.robot().motor("M3").running_for(50, 1min), [] {}),
         on(simulator.robot().motor("M4").running_for(50, 1min), [] {}),
         on(simulator.robot().sensor("A1").watching([](int light) { return light >= 50; }), [] {}));
  EXPECT_NEAR(simulator.pose().position.x, 86.78 - 11.28, 0.35);

  const World items = load_world(folder + "/world-all-items.xml");
  EXPECT_EQ(items.paint.size(), 3U);
  EXPECT_EQ(items.items.size(), 5U);
}

}  // namespace
}  // namespace sinew::hal
