# This links sinew::hal alone, which shows that the mailbox and the gamepad need no script layer.
sinew_unity_test(net_test SOURCES connection_test.cpp gamepad_test.cpp mail_test.cpp
                 LIBRARIES sinew::hal)
target_include_directories(net_test_settings INTERFACE ${PROJECT_SOURCE_DIR}/hal/src)
