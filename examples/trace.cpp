// Records a timeline for Perfetto.  Usage: trace FILE
#include <cstdio>
#include <sinew/sinew.hpp>
#include <sinew/trace.hpp>

using namespace std::chrono_literals;

int main(int argc, char** argv) {
  const char* const path = argc > 1 ? argv[1] : "sinew-trace.json";
  sinew::Trace trace(path);
  sinew::run([] {
    sinew::Scope scope;
    scope.go({.name = "poller"}, [] {
      const sinew::Activity activity("warm up");
      sinew::sleep_for(1ms);
    });
  });
  trace.finish();
  std::printf("wrote %s\n", path);
}
