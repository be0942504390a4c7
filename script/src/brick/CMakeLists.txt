target_sources(sinew_js PRIVATE brick.cpp)
