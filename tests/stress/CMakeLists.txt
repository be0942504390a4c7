add_executable(stress_test
  actor.cpp
  holdings.cpp
  main.cpp
  round.cpp
  verdict.cpp
  scenarios/channels.cpp
  scenarios/io.cpp
  scenarios/locks.cpp
  scenarios/tasks.cpp
  scenarios/time.cpp)
target_include_directories(stress_test PRIVATE ..)
target_link_libraries(stress_test PRIVATE sinew::scheduler)
sinew_compile_by_folder(stress_test)
