// A baseline of the same design as TRIK's runtime, which is not packaged: an OS thread and a
// QtScript engine for each script thread. It has only what the workloads need. It copies no globals
// and has no real devices, so it does less than that runtime does.
#include <QCoreApplication>
#include <QEventLoop>
#include <QScriptEngine>
#include <QThread>
#include <QTimer>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "peer.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

/// A function of the host.
using Method = std::function<QScriptValue(QScriptContext&)>;

class Program {
 public:
  Program(const Script& script, Count count)
      : text_(QString::fromStdString(text_of(script, count))) {}

  double run() {
    evaluate("main", "main");
    for (const auto& [name, slot] : slots_) {
      if (slot.thread) slot.thread->wait();
    }
    check(result_.has_value(), "the script's result was wrong");
    return result_.value_or(0);
  }

 private:
  struct Slot {
    std::unique_ptr<QThread> thread;
    std::deque<QVariant> mailbox;
    std::condition_variable delivered;
  };

  void evaluate(const QString& thread, const QString& function) {
    std::deque<Method> methods;
    QScriptEngine engine;
    const auto add = [&](QScriptValue object, const char* name, Method method) {
      const auto call = [](QScriptContext* context, QScriptEngine*, void* stored) {
        return (*static_cast<Method*>(stored))(*context);
      };
      object.setProperty(name, engine.newFunction(call, &methods.emplace_back(std::move(method))));
    };
    QScriptValue global = engine.globalObject();
    const auto add_object = [&](const char* name) {
      global.setProperty(name, engine.newObject());
      return global.property(name);
    };

    add(global, "clock", [](auto&) { return clock_microseconds(); });
    add(global, "computing", [](auto&) { return computing_microseconds(); });
    add(global, "resident", [](auto&) { return resident_bytes() / 1024; });
    add(global, "report",
        [this](auto& call) { return result_.emplace(call.argument(0).toNumber()); });
    const QScriptValue threading = add_object("Threading");
    add(threading, "startThread", [this](auto& call) { return start(call); });
    add(threading, "joinThread",
        [this](auto& call) { return slot(call.argument(0).toString()).thread->wait(); });
    add(threading, "sendMessage", [this](auto& call) { return send(call); });
    add(threading, "receiveMessage", [&](auto&) { return engine.toScriptValue(receive(thread)); });
    add(add_object("script"), "wait", wait);
    const QScriptValue sensor = engine.newObject();
    add(sensor, "read", [](auto&) { return 80; });
    add(add_object("brick"), "sensor", [&](auto& call) {
      return call.argument(0).toString() == "A1" ? sensor : engine.nullValue();
    });
    global.setProperty("A1", "A1");

    engine.evaluate(text_ + '\n' + function + "();");
    check(!engine.hasUncaughtException(), "the script failed");
  }

  Slot& slot(const QString& name) {
    const std::lock_guard lock(mutex_);
    return slots_[name];
  }

  QScriptValue start(QScriptContext& call) {
    const QString name = call.argument(0).toString();
    std::unique_ptr<QThread>& thread = slot(name).thread;
    thread.reset(QThread::create(
        [this, name, function = call.argument(1).toString()] { evaluate(name, function); }));
    thread->start();
    return {};
  }

  QScriptValue send(QScriptContext& call) {
    Slot& target = slot(call.argument(0).toString());
    {
      const std::lock_guard lock(mutex_);
      target.mailbox.push_back(call.argument(1).toVariant());
    }
    target.delivered.notify_one();
    return {};
  }

  QVariant receive(const QString& name) {
    Slot& own = slot(name);
    std::unique_lock lock(mutex_);
    own.delivered.wait(lock, [&] { return !own.mailbox.empty(); });
    QVariant message = std::move(own.mailbox.front());
    own.mailbox.pop_front();
    return message;
  }

  /// In an event loop, so that handlers could run. TRIK's runtime spins instead.
  static QScriptValue wait(QScriptContext& call) {
    QEventLoop loop;
    QTimer::singleShot(call.argument(0).toInt32(), Qt::PreciseTimer, &loop, &QEventLoop::quit);
    return loop.exec();
  }

  const QString text_;
  std::optional<double> result_;
  std::mutex mutex_;
  std::map<QString, Slot> slots_;
};

template <std::size_t Index>
double run_script(Count count) {
  return Program(kScripts[Index], count).run();
}

Launch launch_empty(Count count) { return launch({"/proc/self/exe", "empty"}, count); }

template <std::size_t... Indices>
PeerWorkloads workloads(std::index_sequence<Indices...> /*all*/) {
  return {{"script_launch", [](Count count) { return launch_empty(count).milliseconds; }},
          {"script_launch_peak", [](Count count) { return launch_empty(count).peak_mib; }},
          {kScripts[Indices].name, run_script<Indices>}...};
}

struct NoRuntime {
  NoRuntime(int /*processors*/, const char* /*configuration*/) {}
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  const QCoreApplication application(argc, argv);
  if (argc == 2)
    return static_cast<int>(Program({"", 0, "", "function main() { report(0) }"}, 0).run());
  return peer_main<NoRuntime>({argv, argv + argc},
                              workloads(std::make_index_sequence<kScripts.size()>()));
}
