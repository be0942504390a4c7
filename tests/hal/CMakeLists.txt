sinew_test(hal_test SOURCES simulator_test.cpp world_test.cpp LIBRARIES sinew::hal)
target_compile_definitions(hal_test PRIVATE
  SINEW_STUDIO_WORLDS="${PROJECT_SOURCE_DIR}/../shared/data/trik")
