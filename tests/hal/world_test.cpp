#include <unistd.h>

#include <sinew/hal/simulator.hpp>

#include "support/fixture.hpp"

namespace sinew::hal {
namespace {

using Names = std::vector<std::string>;

World parse(const std::string& xml) { return parse_world(xml, "w.xml"); }

std::string with_wall(const std::string& attributes) {
  return "<root>\n<world><walls>\n<wall " + attributes + "/>\n</walls></world></root>";
}

std::string with_robot(const std::string& parts) {
  return "<root><world/><robots><robot>" + parts + "</robot></robots></root>";
}

template <class Fn>
std::string input_error_of(Fn fn) {
  try {
    static_cast<void>(fn());
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

std::string error_for(const std::string& xml) {
  return input_error_of([&] { return parse(xml); });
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

PLAIN_TEST(World, StartsAtTheMarkerOrElseWhereTheRobotWasSaved) {
  const std::string marked =
      "<robot position='0:0' direction='5'><startPosition x='100' y='0' direction='9'/></robot>";
  const std::string unmarked = "<robot position='75:-25' direction='5'/>";
  expect_pose(parse("<root><world>" + marked + "</world></root>").start, 35, 0, 9);
  expect_pose(parse("<root><world/><robots>" + marked + "</robots></root>").start, 35, 0, 9);
  expect_pose(parse("<root><world>" + unmarked + "</world></root>").start, 35, 0, 5);
  expect_pose(parse("<root><world/><robots>" + unmarked + "</robots></root>").start, 35, 0, 5);
}

PLAIN_TEST(World, KnowsAPortByItsNameAlone) {
  const World world = parse(with_robot("<wheels left='M1###output###М1$$$A###' right=''/>"));
  EXPECT_EQ(world.left_wheel, "M1");
  EXPECT_EQ(world.right_wheel, "");
}

VIRTUAL_TEST(World, ASensorThatIsNotModelledLeavesItsPortEmpty) {
  const World world = parse(with_robot(R"(<sensors>
      <sensor port="A1###input" type="x::TrikLightSensor" position="0:0"/>
      <sensor port="A5###input" type="x::RangeSensor" position="0:0"/>
      <sensor port="A2###input" type="" position="0:0"/>
      <sensor port="M1###output" type="x::Motor" position="0:0"/></sensors>)"));
  EXPECT_EQ(world.unmodelled, Names{"the TrikLightSensor on A1"});
  Simulator simulator(world);
  EXPECT_EQ(simulator.robot().find<Sensor>("A1"), nullptr);
  EXPECT_EQ(simulator.robot().sensor("A2").read(), 80);
  EXPECT_EQ(simulator.robot().sensor("A5").read(), 80);
}

PLAIN_TEST(World, NamesWhatIsNotModelled) {
  EXPECT_EQ(parse(R"(<root><world><balls><ball/><ball/></balls><cubes><cube/></cubes><skittles/>
                     <robot width="80" height="50"/></world>
                     <settings realisticMotors="true" realisticPhysics="false"/></root>)")
                .unmodelled,
            (Names{"the robot's own width", "2 balls", "1 cube", "the setting realisticMotors"}));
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
  EXPECT_EQ(error_for("PK\x03\x04"), "w.xml: this is an archive; export the world from it as XML");
  for (const char* const point : {"5", "1:2:3", ":", "nan:0", "0:inf", "1e300:0", "1px:0"}) {
    EXPECT_THROW(parse(with_wall(std::string("end='0:0' begin='") + point + "'")), InputError);
  }
  EXPECT_THROW(parse(with_wall("begin='0:0' end='1:1' stroke-width='-1'")), InputError);
  EXPECT_THROW(parse(with_robot("<sensors><sensor port='E1' type='RangeSensor'/></sensors>")),
               InputError);
  EXPECT_THROW(parse(""), InputError);
}

PLAIN_TEST(World, AFileThatCannotBeReadIsRefusedWithTheCause) {
  EXPECT_EQ(input_error_of([] { return load_world("absent.xml"); }),
            "absent.xml: cannot read it: No such file or directory");
  EXPECT_EQ(input_error_of([] { return load_world("."); }), ".: cannot read it: Is a directory");
  EXPECT_EQ(input_error_of([] { return load_world("/dev/zero"); }),
            "/dev/zero: the file is larger than the limit of 16 MiB");
}

VIRTUAL_TEST(World, LoadsTheWorldsThatStudioShips) {
  const std::string folder = SINEW_STUDIO_WORLDS;
  if (access(folder.c_str(), R_OK) != 0) GTEST_SKIP() << "no samples in " << folder;

  // The sensor is at (85, 285) px and looks right, at a wall whose face is at x = 202.
  const World box = load_world(folder + "/world-along-the-box.xml");
  EXPECT_EQ(box.left_wheel, "M3");
  EXPECT_EQ(box.unmodelled, Names{});
  EXPECT_EQ(Simulator(box).robot().sensor("A1").read(), 41);

  const World maze = load_world(folder + "/world-labyrinth-legacy.xml");
  EXPECT_EQ(maze.walls.size(), 12U);
  expect_pose(maze.start, -376 * 0.35, -326 * 0.35, 0);
  EXPECT_EQ(maze.unmodelled, (Names{"4 regions", "the grading constraints"}));

  const World line = load_world(folder + "/world-straight-to-the-line.xml");
  expect_pose(line.start, 8.75, 8.75, 0);
  EXPECT_EQ(line.unmodelled, (Names{"the TrikLightSensor on A1", "1 painted shape"}));

  EXPECT_EQ(load_world(folder + "/world-all-items.xml").unmodelled,
            (Names{"3 painted shapes", "2 balls", "2 skittles", "1 cube"}));
}

}  // namespace
}  // namespace sinew::hal
