find_program(shlibdeps dpkg-shlibdeps)
if(NOT shlibdeps OR NOT Boost_DIR MATCHES "^(/usr)?/lib/" OR NOT EXISTS /etc/debian_version)
  message("skipped: needs Debian, with its dpkg-dev and its Boost")
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

set(root ${SCRATCH}/root)
run(${CMAKE_CPACK_COMMAND} --config ${BUILD}/CPackConfig.cmake -B ${SCRATCH})
file(GLOB packages ${SCRATCH}/*.deb)
foreach(package IN LISTS packages)
  run(dpkg-deb --extract ${package} ${root})
endforeach()

# Fails unless the Debian package that holds each file is one that `package` asks for.
function(expect_dependency_on package)
  file(GLOB archive ${SCRATCH}/${package}_*.deb)
  capture(asked dpkg-deb --field ${archive} Depends Recommends)
  string(REGEX MATCHALL "[^ ,|\n]+" asked "${asked}")
  capture(owners dpkg-query --search ${ARGN})
  string(REGEX MATCHALL "[^\n]+" owners "${owners}")
  list(FILTER owners EXCLUDE REGEX "^diversion ")
  foreach(owner IN LISTS owners)
    string(REGEX MATCH "^[^:]+" name ${owner})
    if(NOT name IN_LIST asked)
      message(FATAL_ERROR "${package} does not ask for ${owner}")
    endif()
  endforeach()
endfunction()

# Only an optimised build is meant to be handed on: debug information names its sources.
if(NOT CONFIG STREQUAL Release)
  set(text_only --binary-files=without-match)
endif()
execute_process(COMMAND grep -rlF ${text_only} -e ${SOURCE}/ -e ${BUILD}/ ${root}
                OUTPUT_VARIABLE tied RESULT_VARIABLE status)
if(NOT status EQUAL 1)
  message(FATAL_ERROR "these refer to the source or build folder:\n${tied}")
endif()

file(STRINGS ${root}/usr/${CMAKE_INSTALL_LIBDIR}/cmake/sinew/sinew-targets.cmake linked
     REGEX INTERFACE_LINK_LIBRARIES)
string(REGEX MATCHALL "/usr/[^;\">]+" linked "${linked}")
expect_dependency_on(libsinew-dev ${linked} ${boost_context_DIR})

if(HAS_PROGRAM)
  # Its files name each library that they load, whether at the start or later.
  file(GLOB binaries ${root}/usr/bin/sinew ${root}/usr/${CMAKE_INSTALL_LIBDIR}/*.so)
  capture(loaded grep -aohE "lib[a-z][-a-z0-9_+.]*\\.so\\.[0-9.]+" ${binaries})
  string(REGEX MATCHALL "[^\n]+" loaded "${loaded}")
  list(FILTER loaded EXCLUDE REGEX "^libsinew_")
  list(REMOVE_DUPLICATES loaded)
  capture(architecture ${CMAKE_CXX_COMPILER} -print-multiarch)
  string(STRIP ${architecture} architecture)
  list(TRANSFORM loaded PREPEND */lib/${architecture}/)
  expect_dependency_on(sinew ${loaded})

  file(GLOB_RECURSE binaries ${root}/usr/bin/* ${root}/*.so)
  capture(headers readelf --dynamic ${binaries})
  if(headers MATCHES "R(UN)?PATH[^\n]*[[:]/[^\n]*")
    message(FATAL_ERROR "libraries are looked for in a fixed folder: ${CMAKE_MATCH_0}")
  endif()

  set(examples ${root}/usr/share/sinew)
  capture(output env -i -C ${SCRATCH} ${root}/usr/bin/sinew run ${examples}/stop_before_wall.js
          --world ${examples}/wall.xml --picture path.png)
  file(READ ${SCRATCH}/path.png signature LIMIT 4 HEX)
  if(NOT output MATCHES "main: stopped 1[0-9] cm before the wall" OR NOT signature STREQUAL 89504e47)
    message(FATAL_ERROR "the example drew no picture, or printed\n${output}")
  endif()
endif()

file(REMOVE_RECURSE ${SCRATCH})
