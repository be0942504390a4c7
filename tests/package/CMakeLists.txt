# A sanitized library links only into a sanitized program, which is not what users build.
if(SINEW_SANITIZE)
  return()
endif()

find_package(PkgConfig REQUIRED)

set(common
  -DC_COMPILER=${CMAKE_C_COMPILER}
  -DCOMPILER=${CMAKE_CXX_COMPILER}
  -DGENERATOR=${CMAKE_GENERATOR}
  -DBOOST_DIR=${Boost_DIR}
  -DSOURCE=${PROJECT_SOURCE_DIR})

add_test(NAME Package.AnOutsideProjectBuildsAndRunsAgainstTheInstall
  COMMAND ${CMAKE_COMMAND} ${common} -DBUILD=${PROJECT_BINARY_DIR} -DHAS_PROGRAM=$<TARGET_EXISTS:sinew_program>
          -DPKG_CONFIG=${PKG_CONFIG_EXECUTABLE} -DLIBDIR=${CMAKE_INSTALL_LIBDIR}
          -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/install -P ${CMAKE_CURRENT_SOURCE_DIR}/install.cmake)
add_test(NAME Package.TheSchedulerAloneNeedsNoRobotOrTestLibrary
  COMMAND ${CMAKE_COMMAND} ${common} -DQUEUE_DIR=${ConcurrentQueue_INCLUDE_DIR}
          -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/alone -P ${CMAKE_CURRENT_SOURCE_DIR}/alone.cmake)
get_directory_property(package_tests TESTS)
set_tests_properties(${package_tests} PROPERTIES TIMEOUT ${SINEW_TEST_TIMEOUT} LABELS package)

# Never built here: this gives the linter and editors the file's flags.
add_library(package_consumer OBJECT EXCLUDE_FROM_ALL consumer/main.cpp)
target_link_libraries(package_consumer PRIVATE sinew::scheduler)
