add_library(sinew_test_support STATIC child.cpp fixture.cpp folder.cpp main.cpp)
target_include_directories(sinew_test_support PUBLIC ..)
target_link_libraries(sinew_test_support PUBLIC sinew::scheduler GTest::gtest)
