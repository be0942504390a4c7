# sinew::serve: TRIK Studio's control and telemetry protocols, and the client for `sinew send`. The
# script layer includes this file, so its public headers are in script/include/sinew/serve.
set(sources
  control_service.cpp
  output_broadcaster.cpp
  power_key.cpp
  script_folder.cpp
  send.cpp
  server.cpp
  start_page.cpp
  start_screen.cpp
  telemetry.cpp)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
sinew_library(serve ${sources})
target_link_libraries(sinew_serve PUBLIC sinew::js)
sinew_compile_by_folder(sinew_serve)
