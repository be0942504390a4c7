// A Qt program that starts an endless script on the simulator, and aborts it at its first output.
#include <QCoreApplication>
#include <cstdio>
#include <sinew/hal/simulator.hpp>

#include "robot_shell.hpp"

int main(int argc, char** argv) {
  const QCoreApplication application(argc, argv);
  sinew::Scheduler scheduler({.processors = 1});
  const auto simulator =
      scheduler.spawn([] { return std::make_unique<sinew::hal::Simulator>(); }).join();
  RobotShell shell(scheduler, simulator->robot());

  QObject::connect(&shell, &RobotShell::started,
                   [](const QString& name) { std::printf("%s began\n", qUtf8Printable(name)); });
  QObject::connect(&shell, &RobotShell::printed,
                   [](const QString& text) { std::fputs(qUtf8Printable(text), stdout); });
  QObject::connect(&shell, &RobotShell::printed, &shell, &RobotShell::abort);
  QObject::connect(&shell, &RobotShell::ended, [&](const QString& name, const QString& error) {
    std::printf("%s ended, with the motor at %d\n", qUtf8Printable(name),
                simulator->robot().motor("M3").power());
    QCoreApplication::exit(error.isEmpty() ? 0 : 1);
  });

  shell.run("drive.js", "brick.motor(M3).setPower(60); print('driving'); while (true) {}");
  return QCoreApplication::exec();
}
