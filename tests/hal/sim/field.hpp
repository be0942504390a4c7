// Fields with grading rules, for the tests of the checker and of replays.
#pragma once

#include <sinew/hal/checker.hpp>

#include "../helpers.hpp"

namespace sinew::hal {

/// In pixels. The robot's centre is at (25, 25), and it faces along x. The rules begin on line 2.
inline std::string field_xml(const std::string& rules, int time_limit = 1000) {
  return "<root><world>"
         "<walls><wall id='wall' begin='400:-100' end='400:100'/></walls>"
         "<balls><ball id='ball' x='25' y='300'/></balls>"
         "<colorFields><ellipse id='disc' begin='-75:-75' end='125:125' stroke-style='none'/>"
         "</colorFields><regions>"
         "<region id='home' type='rectangle' x='-10' y='-10' width='70' height='70'/>"
         "<region id='ahead' type='rectangle' x='45' y='0' width='100' height='50'/>"
         "<region id='spot' type='ellipse' x='20' y='20' width='10' height='10'/>"
         "<region id='round' type='ellipse' x='-5' y='-5' width='60' height='60'/>"
         "<region id='far' type='rectangle' x='0' y='250' width='50' height='50'/>"
         "<region id='rim' type='bound' boundItem='disc' stroke='140'/>"
         "</regions></world><robots><robot id='trikKitRobot' position='0:0' direction='0'><sensors>"
         "<sensor port='A1###input###eye$$$A2###' type='TrikInfraredSensor' position='60:25'/>"
         "<sensor port='A3' type='TouchSensor' position='25:25'/>"
         "<sensor port='A5' type='TrikLightSensor' position='25:25'/>"
         "</sensors><wheels left='M4###output###left###' right='M3###output###right###'/>"
         "<configurators><configurator port='E3###input###turns###'/></configurators>"
         "</robot></robots><constraints><timelimit value='" +
         std::to_string(time_limit) + "'/>\n" + rules + "</constraints></root>";
}

/// A simulated robot on that field, under its rules.
struct Judged {
  explicit Judged(const std::string& rules, int time_limit = 1000)
      : Judged(parse_world(field_xml(rules, time_limit), "f.xml")) {}
  explicit Judged(World world) : simulator(std::move(world)) {}

  /// Returns whether the rules have decided by then.
  bool run_for(Duration length) {
    for (const TimePoint end = now() + length; now() < end;) {
      sleep_for(Checker::kPeriod);
      if (checker.check()) return true;
    }
    return false;
  }

  Verdict finish(bool by_itself = true) {
    robot.halt();
    return checker.conclude(by_itself);
  }

  /// Runs until the rules decide.
  Verdict verdict() {
    run_for(1h);
    return finish(false);
  }

  Simulator simulator;
  Robot& robot = simulator.robot();
  Checker checker{simulator};
};

}  // namespace sinew::hal
