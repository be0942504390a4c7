# count_sharing.py has project() include this, in a build of its own. Everything is then compiled
# with ThreadSanitizer's instrumentation, but is not linked with its runtime. Needs GCC.
set(BENCH_INSTRUMENTED ON)
set(instrumentation -g1 -fno-omit-frame-pointer -fsanitize=thread
                    --param=tsan-instrument-func-entry-exit=0 -Wno-tsan -fno-plt
                    -include${CMAKE_CURRENT_LIST_DIR}/instrumented.hpp)
set(is_instrumented $<NOT:$<BOOL:$<TARGET_PROPERTY:UNINSTRUMENTED>>>)
add_compile_options("$<$<AND:$<COMPILE_LANGUAGE:CXX>,${is_instrumented}>:${instrumentation}>")
# Each library calls its own copies of templates, so that the caller of operator new tells who
# allocates.
string(APPEND CMAKE_SHARED_LINKER_FLAGS " -Wl,-Bsymbolic-functions")
