sinew_unity_test(thread_local_test SOURCES thread_local_test.cpp)
# It is about what the optimiser may keep across a switch.
target_compile_options(thread_local_test PRIVATE -O2)
sinew_test_without(tls-blocks thread_local_test "ThreadLocal.*")

add_executable(robust robust.cpp)
target_link_libraries(robust PRIVATE sinew::scheduler)
add_dependencies(thread_local_test robust)
if(NOT CMAKE_CROSSCOMPILING)  # qemu-user has no robust lists
  add_test(NAME ThreadLocal.ARobustMutexOutlivesTheProcessOfItsHolder COMMAND robust)
endif()

# Two hosts, each with a plug-in that it loads. With static libraries, the first pair have a copy of
# Sinew each. The second plug-in has only the headers, and uses what its host exports.
foreach(host IN ITEMS host exporting_host)
  add_executable(${host} host.cpp)
  target_include_directories(${host} PRIVATE ../..)
  target_link_libraries(${host} PRIVATE sinew::scheduler ${CMAKE_DL_LIBS})
  add_library(plug_in_for_${host} MODULE plug_in.cpp)
  add_test(NAME PlugIn.${host} COMMAND ${host} $<TARGET_FILE:plug_in_for_${host}>)
  set_tests_properties(PlugIn.${host} PROPERTIES TIMEOUT ${SINEW_TEST_TIMEOUT}
    PASS_REGULAR_EXPRESSION "^joined, with thread-locals of its own\n$")
endforeach()
target_link_libraries(plug_in_for_host PRIVATE sinew::scheduler)
target_include_directories(plug_in_for_exporting_host PRIVATE
  $<TARGET_PROPERTY:sinew::scheduler,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_features(plug_in_for_exporting_host PRIVATE cxx_std_20)
set_target_properties(exporting_host PROPERTIES ENABLE_EXPORTS ON)
if(NOT BUILD_SHARED_LIBS)
  set_tests_properties(PlugIn.host PROPERTIES
    PASS_REGULAR_EXPRESSION "^this plug-in has its own copy of Sinew")
endif()
