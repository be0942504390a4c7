# The hooks for the waits between threads: see wait_table.hpp.

set(thread_hook_files barrier condition futex mutex once rwlock semaphore thread unparkable_lock)
set(thread_hook_sources ${thread_hook_files} allocator wait_table)
list(TRANSFORM thread_hook_sources REPLACE ".+" "compat/hook/threads/\\0.cpp")
target_sources(sinew_hook PRIVATE ${thread_hook_sources})
target_include_directories(sinew_hook SYSTEM PRIVATE ${ConcurrentQueue_INCLUDE_DIR})

set(thread_hook_options -U_FORTIFY_SOURCE -U_TIME_BITS)
if(SINEW_SANITIZE MATCHES thread AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND thread_hook_options -Wno-tsan)  # it need not follow the fence in wait_table.hpp
endif()
set_source_files_properties(${thread_hook_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "${thread_hook_options}")

list(TRANSFORM thread_hook_files PREPEND --undefined=sinew_hook_)
foreach(step acquire release abort)  # see the end of once.cpp
  list(APPEND thread_hook_files --wrap=__cxa_guard_${step})
endforeach()
list(JOIN thread_hook_files , thread_hook_link_options)
target_link_options(sinew_hook INTERFACE -Wl,${thread_hook_link_options})
