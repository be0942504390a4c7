// The script runner as a QObject, for a robot's shell that is written with Qt.
#pragma once

#include <QObject>
#include <QSemaphore>
#include <QString>
#include <sinew/script/runner.hpp>

/// Programs run on the scheduler's threads, so the event loop never waits for one. The signals come
/// on this object's thread, in the order of the events.
class RobotShell : public QObject {
  Q_OBJECT

 public:
  /// The scheduler and the robot must outlive it.
  RobotShell(sinew::Scheduler& scheduler, sinew::hal::Robot& robot, QObject* parent = nullptr);
  /// Stops the program.
  ~RobotShell() override;

 public slots:
  /// Replaces the running program, if there is one.
  void run(const QString& name, const QString& text);
  /// Returns as soon as the motors are off. ended() follows.
  void abort();

 signals:
  void started(const QString& name);
  void printed(const QString& text);
  /// `error` is empty unless the program failed.
  void ended(const QString& name, const QString& error);

 private:
  sinew::script::Observer observer();
  void post(std::function<void()> call);

  /// Room in the event queue. Without a limit, a program that prints in a loop would fill the
  /// memory, and bury the click on Stop.
  QSemaphore room_{64};
  sinew::script::Runner runner_;
};
