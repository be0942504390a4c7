# sinew::hook. Always static: only the program itself is sure to come before the C library.

set(hook_files batch child close connection file_lock look_up poll signal sleep splice transfer)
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

# See SINEW_HOOK_ANCHOR in next.hpp.
list(TRANSFORM hook_files PREPEND --undefined=sinew_hook_ OUTPUT_VARIABLE hook_link_options)
list(JOIN hook_link_options , hook_link_options)
target_link_options(sinew_hook INTERFACE -Wl,${hook_link_options})

include(compat/hook/threads/threads.cmake)
