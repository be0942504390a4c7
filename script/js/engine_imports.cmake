# Checks what this QuickJS calls outside itself, on which engine/preemption.hpp rests.

# Takes no lock, and keeps no state that a jump out of it could spoil.
set(lock_free
  "(mem(chr|cmp|cpy|move|set)|bcmp|str(n?cmp|r?chr|len|str|tod))"
  "(__)?(mem(cpy|move|set)|v?snprintf)(_chk)?"
  "(a?(cos|sin|tan)h?|atan2|cbrt|ceil|exp|expm1|fabs|floor|fmax|fmin|fmod|hypot|log(1p|2|10)?)"
  "(l?l?rint|frexp|modf|pow|round|scalbn|sqrt|trunc|(__)?(finite|isinf|isnan)f?)"
  "(__)?(clock_gettime|gettimeofday)(64)?"
  # The compiler's arithmetic and tables.
  "(__[a-z]+[sdt][if][0-9]?|__aeabi_.*|__aarch64_.*|_GLOBAL_OFFSET_TABLE_|__stack_chk_guard)")
# Is never reached while a program runs.
set(unreached
  "(abort|__assert_fail|__stack_chk_fail)"
  "([cm]alloc|realloc|free|malloc_usable_size)"                      # the default allocator
  "((__)?f?printf(_chk)?|f?putc|putchar|f?puts|fwrite|stdout)"       # dumps for debugging
  "((__)?pthread_(cond|mutex|once).*|__atomic_.*|__sync_.*)")        # `Atomics`, and new classes
# Has a lock, so the linker sends its calls through preemption.cpp.
set(wrapped "(localtime_r|__localtime64_r)")

execute_process(COMMAND ${CMAKE_NM} --extern-only --portability --print-file-name ${QuickJS_LIBRARY}
                OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
# The standard library of `qjs` is in the same archive, and is not linked.
string(REGEX REPLACE "[^\n]*quickjs-libc[^\n]*" "" listing "${listing}")
string(REGEX MATCHALL ": [^ \n]+ U" imports "${listing}")
string(REGEX MATCHALL ": [^ \n]+ [A-TV-Z]" exports "${listing}")
list(TRANSFORM imports REPLACE "^: (.*) .$" "\\1")
list(TRANSFORM exports REPLACE "^: (.*) .$" "\\1")
list(REMOVE_ITEM imports ${exports})
list(REMOVE_DUPLICATES imports)
foreach(pattern IN LISTS lock_free unreached)
  list(FILTER imports EXCLUDE REGEX "^${pattern}$")
endforeach()

if(imports MATCHES "^${wrapped}$")
  target_compile_definitions(sinew_js PRIVATE SINEW_LOCALTIME="${imports}")
  # `now` keeps the dynamic linker, which has locks too, out of the engine's first calls.
  target_link_libraries(sinew_js PRIVATE
    "-Wl,--wrap=${imports},--undefined=__wrap_${imports},-z,now")
else()
  message(WARNING "QuickJS calls functions that may take a lock (${imports}), so long calls of "
                  "built-in functions will not be preempted. See ${CMAKE_CURRENT_LIST_FILE}.")
endif()
