// Programs in the shapes that TRIK Studio generates from diagrams, and what they see of its model.
#include "simulated.hpp"
#include "support/probes.hpp"

namespace sinew::test {
namespace {

/// `declarations` and the body of `main`, with what Studio puts around them.
std::string generated(const std::string& declarations, const std::string& body) {
  return "var __interpretation_started_timestamp__;\nvar pi = 3.141592653589793;\n" + declarations +
         "\nvar main = function()\n{\n__interpretation_started_timestamp__ = Date.now();\n" + body +
         "\nreturn;\n}\n";
}

VIRTUAL_TEST(Generated, WaitsForAKeyASensorTheGyroscopeAndTheGamepad) {
  const Simulated run(generated("", R"(
	while (!brick.keys().wasPressed(KeysEnum.Enter)) {
		script.wait(100);
	}
	brick.motor(M3).setPower(100);
	brick.motor(M4).setPower(100);
	while (!(brick.sensor(A1).read() < 20)) {
		script.wait(10);
	}
	brick.motor(M3).setPower(-(30));
	brick.motor(M4).setPower(30);
	while (!(brick.gyroscope().read()[6]/1000 > 90)) {
		script.wait(10);
	}
	brick.motor(M3).brake();
	brick.motor(M4).powerOff();
	while (!gamepad.buttonWasPressed(1)) {
		script.wait(10);
	}
	brick.display().addLabel(Math.round((Date.now() - __interpretation_started_timestamp__) / 1000), 1, 1);
	brick.display().redraw();)"),
                      "1 key Enter\n20 btn 1", wall_ahead(70));
  EXPECT_EQ(run.output, "");
  EXPECT_NEAR(run.report.pose.heading, 90, 1);
  EXPECT_NEAR(run.report.pose.position.x, 45, 1);
  EXPECT_EQ(run.report.display.at(0).text, "20");
}

SEEDED_TEST(GeneratedSeeded, AForkLoopsWithoutAWaitUntilMailKillsIt) {
  const Simulated run(generated(R"(
var power;
var order;
var TASK_drive;
var TASK_listen;

TASK_drive = function()
{
	while (true) {
		brick.motor(M3).setPower(power);
		brick.motor(M4).setPower(power);
	}
}

TASK_listen = function()
{
	order = mailbox.receive(true);
	Threading.killThread("drive");
	Threading.sendMessage("main", order + " at " + (Date.now() - __interpretation_started_timestamp__));
	return;
})",
                                R"(
	power = 100;
	mailbox.joinNetwork("", -1, 2);
	Threading.startThread("drive", "TASK_drive");
	Threading.startThread("listen", "TASK_listen");
	order = Threading.receiveMessage(true);
	Threading.joinThread("drive");
	mailbox.send(1, order);)"),
                      "0.1 mail 1 halt");
  EXPECT_EQ(run.output, "");
  EXPECT_NEAR(run.report.distance, 2.7, 0.1);
  EXPECT_EQ(run.report.sent_mail.entries.at(0).what.text, "halt at 100");
}

VIRTUAL_TEST(Generated, ASubprogramFollowsALineWithTheCamera) {
  const Simulated run(generated(R"(
var err;
var steer;

steer = function()
{
	err = brick.lineSensor("video2").read()[0];
	brick.motor(M4).setPower(50 + err * 0.5);
	brick.motor(M3).setPower(50 - err * 0.5);
	return;
})",
                                R"(
	brick.configure("video2", "lineSensor");
	brick.lineSensor("video2").init(true);
	while (Date.now() - __interpretation_started_timestamp__ < 8000) {
		steer();
		script.wait(30);
	})"),
                      "", {.paint = {{.points = {{0, 0}, {200, 50}}, .width = 3}}});
  EXPECT_EQ(run.output, "");
  EXPECT_GT(run.report.pose.position.x, 90);
  EXPECT_NEAR(run.report.pose.position.y, run.report.pose.position.x / 4, 2);
}

VIRTUAL_TEST(StudioModel, PortsHaveAliases) {
  const Simulated run(R"(
    print([brick.encoder(M3) === brick.encoder(E3), brick.encoder('\u04153') === brick.encoder(E3),
           brick.motor('\u041c3') === brick.motor(M3), brick.sensor('\u04101') === brick.sensor(A1),
           brick.lineSensor('video0') === brick.lineSensor(video2),
           brick.colorSensor('video0') === brick.colorSensor(video2),
           brick.motor(E3) === null, brick.sensor(M3) === null].indexOf(false));
    brick.configure('video0', 'lineSensor'), brick.configure('\u04101', 'lightSensor');
    print(brick.sensor(A1).read());)");
  EXPECT_EQ(run.output + run.notices, "-1\n0\n");
}

VIRTUAL_TEST(StudioModel, AConfigureThatCannotBeObeyedIsOnlyANotice) {
  const Simulated run("brick.configure(M1, 'motor350'); print(brick.motor(M1).power())");
  EXPECT_EQ(run.output, "0\n");
  EXPECT_CONTAINS(run.notices, "port M1 cannot take a \"motor350\"");
}

VIRTUAL_TEST(StudioModel, TheUnitsDecideTheLidarsLengthsAndTheGyroscopesSign) {
  const auto output_in = [](hal::Units units) {
    return Simulated(R"(
      var gyro = brick.gyroscope();
      print([brick.lidar().read()[0], brick.lidar().readRaw().slice(0, 2)]);
      brick.motor(M4).setPower(100), script.wait(2000);
      var round = n => Math.round(n / 1000);
      print([gyro.read()[2], round(gyro.read()[6]), gyro.readRawData().slice(0, -1).map(round)]);
      gyro.newData.connect(values => (print(values[2]), script.quit()));
      script.run();)",
                     "", wall_ahead(91.25), units)
        .output;
  };
  EXPECT_EQ(output_in(hal::Units::studio),
            "[100, [100, 100]]\n[100000, -160, [100, 200]]\n100000\n");
  EXPECT_EQ(output_in(hal::Units::board),
            "[1000, [1000, 0]]\n[-100000, -160, [0, 0, -11]]\n-100000\n");
}

VIRTUAL_TEST(StudioModel, AProgramCanDriveOffAsSoonAsItHasAskedForACalibration) {
  EXPECT_EQ(Simulated(R"(
    var gyro = brick.gyroscope(), heading = () => Math.round(gyro.read()[6] / 1000);
    print(heading());
    gyro.calibrate(500);
    print([gyro.isCalibrated(), heading()]);
    brick.motor(M4).setPower(100), script.wait(1000), print(heading());)",
                      "", {.start = {{}, -90}})
                .output,
            "-90\n[true, 0]\n100\n");
}

}  // namespace
}  // namespace sinew::test
