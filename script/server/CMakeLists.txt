set(sources
  access.cpp
  audience.cpp
  control.cpp
  dial.cpp
  frames.cpp
  gamepad.cpp
  link.cpp
  log.cpp
  mail.cpp
  mail_memory.cpp
  mail_protocol.cpp
  port.cpp
  roll.cpp
  script_folder.cpp
  send.cpp
  server.cpp
  telemetry.cpp)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
sinew_library(serve ${sources})
target_link_libraries(sinew_serve PUBLIC sinew::js)
sinew_compile_by_folder(sinew_serve)
