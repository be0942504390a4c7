# sinew::hook. Always static: only the program itself is sure to come before the C library.

set(hook_files batch child close connection file_lock lock look_up poll signal sleep splice transfer)
list(TRANSFORM hook_files REPLACE ".+" "compat/hook/\\0.cpp" OUTPUT_VARIABLE hook_sources)
foreach(helper blocking_call cancellation device next parking)
  list(APPEND hook_sources compat/hook/${helper}.cpp)
endforeach()

sinew_library(hook STATIC ${hook_sources})
target_include_directories(sinew_hook PRIVATE compat)
target_link_libraries(sinew_hook PUBLIC sinew::scheduler PRIVATE ${CMAKE_DL_LIBS})

# The hooks define each of a call's symbols under its own name, so no header may rename one.
set_source_files_properties(${hook_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "-U_FORTIFY_SOURCE;-U_TIME_BITS;-U_FILE_OFFSET_BITS;-D_FILE_OFFSET_BITS=64")

# See SINEW_HOOK_ANCHOR in next.hpp, and the end of lock.cpp.
list(TRANSFORM hook_files PREPEND --undefined=sinew_hook_ OUTPUT_VARIABLE hook_link_options)
foreach(step acquire release abort)
  list(APPEND hook_link_options --wrap=__cxa_guard_${step})
endforeach()
list(JOIN hook_link_options , hook_link_options)
target_link_options(sinew_hook INTERFACE -Wl,${hook_link_options})
