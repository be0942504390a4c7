include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

# A repository of the files as they are now, committed or not. Nobody's git settings apply to it.
set(ENV{GIT_CONFIG_GLOBAL} /dev/null)
set(ENV{GIT_CONFIG_NOSYSTEM} 1)
foreach(name GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE)
  unset(ENV{${name}})
endforeach()
foreach(part CMakeLists.txt cmake coro scheduler hal script examples)
  file(COPY ${SOURCE}/${part} DESTINATION ${SCRATCH}/origin)
endforeach()
set(git ${GIT_EXECUTABLE} -C ${SCRATCH}/origin -c user.name=test -c user.email=test@localhost)
run(${git} init --quiet --initial-branch main)
run(${git} add .)
run(${git} commit --quiet --message Sinew)

file(COPY ${CMAKE_CURRENT_LIST_DIR}/fetcher/ ${CMAKE_CURRENT_LIST_DIR}/consumer/main.cpp
     DESTINATION ${SCRATCH}/app)
configure_bare(${SCRATCH}/app -DSINEW_URL=file://${SCRATCH}/origin
               -DBUILD_SHARED_LIBS=${BUILD_SHARED_LIBS}
               -DConcurrentQueue_INCLUDE_DIR=${ConcurrentQueue_INCLUDE_DIR})

run(${CMAKE_COMMAND} --install ${SCRATCH}/build --prefix ${SCRATCH}/prefix)
if(EXISTS ${SCRATCH}/prefix)
  message(FATAL_ERROR "Sinew added its files to another project's installation")
endif()

if(SINEW_BUILD_FETCHED)
  run(${CMAKE_COMMAND} --build ${SCRATCH}/build)
  expect_consumer(${SCRATCH}/build/app)
  file(GLOB_RECURSE built ${SCRATCH}/build/libsinew_*)
  list(FILTER built EXCLUDE REGEX "/libsinew_(coro|scheduler|main)\\.")
  list(FILTER libraries EXCLUDE REGEX
       "^(sinew_.*|boost_context|atomic|c|dl|gcc_s|m|pthread|rt|stdc\\+\\+)$")
  if(built OR libraries)
    message(FATAL_ERROR "the program did not ask for ${built} ${libraries}")
  endif()
endif()

file(REMOVE_RECURSE ${SCRATCH})
