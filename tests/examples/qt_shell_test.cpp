// The Qt example's RobotShell, in a real event loop.
#include <QCoreApplication>
#include <QStringList>
#include <QThread>
// After Qt's, to show that Sinew's headers compile beside its `signals`, `slots` and `emit`.
#include <sinew/hal/simulator.hpp>
#include <sinew/js/javascript.hpp>
#include <sinew/sinew.hpp>

#include "robot_shell.hpp"
#include "support/fixture.hpp"
#include "support/probes.hpp"

namespace sinew::test {
namespace {

class Host {
 public:
  Host() {
    const auto note = [this](const QString& event) {
      EXPECT_EQ(QThread::currentThread(), application_.thread());
      events += event.toStdString();
    };
    QObject::connect(shell.get(), &RobotShell::printed, note);
    QObject::connect(shell.get(), &RobotShell::started,
                     [=](const QString& name) { note(name + '('); });
    QObject::connect(shell.get(), &RobotShell::ended,
                     [=](const QString& name, const QString& error) { note(error + ')' + name); });
  }

  void run_until(std::string_view text) const {
    while (events.find(text) == std::string::npos) {
      QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
  }
  [[nodiscard]] int power() const { return simulator_->robot().motor("M3").power(); }

 private:
  int argc_ = 0;
  QCoreApplication application_{argc_, nullptr};
  Scheduler scheduler_{{.processors = 1}};
  std::unique_ptr<hal::Simulator> simulator_ =
      scheduler_.spawn([] { return std::make_unique<hal::Simulator>(); }).join();

 public:
  std::string events;
  std::unique_ptr<RobotShell> shell = std::make_unique<RobotShell>(scheduler_, simulator_->robot());
};

constexpr const char* kFlood = "brick.motor(M3).setPower(60); while (true) print('more');";

PLAIN_TEST(QtShell, SignalsComeInOrderOnItsOwnThread) {
  Host host;
  host.shell->run("a", "print('привет'); while (true) {}");
  host.run_until("\n");
  QMetaObject::invokeMethod(host.shell.get(), "run", Q_ARG(QString, "b"),
                            Q_ARG(QString, "print(2)"));
  host.run_until(")b");
  EXPECT_EQ(host.events, "a(привет\n)ab(2\n)b");
}

PLAIN_TEST(QtShell, ErrorsArriveWithTheEnd) {
  Host host;
  host.shell->run("a.js", "\nmissing()");
  host.run_until(")a.js");
  EXPECT_CONTAINS(host.events, "a.js:2: ");
  host.shell->run("b.py", "pass");
  host.run_until(")b.py");
  EXPECT_CONTAINS(host.events, "Python");
}

PLAIN_TEST(QtShell, AbortStopsTheMotorsOfAProgramThatFloodsTheLoop) {
  Host host;
  host.shell->run("a", kFlood);
  host.run_until("more");
  EXPECT_EQ(host.power(), 60);
  host.shell->abort();
  EXPECT_EQ(host.power(), 0);
  host.run_until(")a");
}

PLAIN_TEST(QtShell, DestructionStopsSuchAProgramWithoutTheLoop) {
  Host host;
  host.shell->run("a", kFlood);
  host.run_until("more");
  host.shell.reset();
  EXPECT_EQ(host.power(), 0);
  QCoreApplication::processEvents();
  EXPECT_EQ(host.events.find(")a"), std::string::npos);
}

}  // namespace
}  // namespace sinew::test
