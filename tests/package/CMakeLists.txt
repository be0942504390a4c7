# A sanitized library links only into a sanitized program, which is not what users build. The
# projects here are built for this machine.
if(SINEW_SANITIZE OR CMAKE_CROSSCOMPILING OR NOT SINEW_INSTALL)
  return()
endif()

option(SINEW_BUILD_FETCHED "Have the FetchContent test compile Sinew, which takes a minute" OFF)

find_package(Git REQUIRED)
find_package(PkgConfig REQUIRED)

set(HAS_PROGRAM $<TARGET_EXISTS:sinew_program>)
set(CONFIG $<CONFIG>)
foreach(name
    BUILD_SHARED_LIBS CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_GENERATOR CMAKE_INSTALL_LIBDIR
    Boost_DIR boost_context_DIR boost_headers_DIR ConcurrentQueue_INCLUDE_DIR QuickJS_INCLUDE_DIR
    QuickJS_LIBRARY GIT_EXECUTABLE PKG_CONFIG_EXECUTABLE CONFIG HAS_PROGRAM SINEW_BUILD_FETCHED)
  list(APPEND settings "-D${name}=${${name}}")
endforeach()

function(package_test name script)
  add_test(NAME Package.${name}
    COMMAND ${CMAKE_COMMAND} ${settings} -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  math(EXPR timeout "10 * ${SINEW_TEST_TIMEOUT}")  # these compile
  set_tests_properties(Package.${name} PROPERTIES
    TIMEOUT ${timeout} LABELS package SKIP_REGULAR_EXPRESSION "^skipped: ")
endfunction()

package_test(AnOutsideProjectBuildsAndRunsAgainstTheInstall install.cmake)
package_test(TheSchedulerAloneNeedsOnlyBoostAndConcurrentQueue alone.cmake)
package_test(FetchContentBringsTheSchedulerAndNothingElse fetch.cmake)
package_test(TheDebianPackagesStandAlone deb.cmake)

# Never built here: this gives the linter and editors the file's flags.
add_library(package_consumer OBJECT EXCLUDE_FROM_ALL consumer/main.cpp)
target_link_libraries(package_consumer PRIVATE sinew::scheduler)
