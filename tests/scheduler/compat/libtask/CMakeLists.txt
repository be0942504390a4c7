set(sources channels.c locks.c network.c tasks.c)
add_executable(libtask_scenarios scenario.c ${sources})
target_link_libraries(libtask_scenarios PRIVATE sinew::libtask)
target_compile_options(libtask_scenarios PRIVATE -Wall)

add_executable(libtask_own_names own_names.c)
target_link_libraries(libtask_own_names PRIVATE sinew::libtask)
add_test(NAME Libtask.LeavesOtherNamesToTheProgramAndHasThePrintLibrary COMMAND libtask_own_names)
set_tests_properties(Libtask.LeavesOtherNamesToTheProgramAndHasThePrintLibrary PROPERTIES
  PASS_REGULAR_EXPRESSION "^own 3 42.-12cu.0xa\\..%d.%d.No such file or directory. +.1000\n$"
  TIMEOUT ${SINEW_TEST_TIMEOUT} LABELS libtask)

set(aborted 134)

# All that the scenario prints on both streams, and then its status, must match these expressions.
function(scenario name output status)
  if(status EQUAL aborted)
    string(APPEND output .*)  # the crash dump, and whatever the shell says
  endif()
  add_test(NAME Libtask.${name}
    COMMAND sh -c "ulimit -c 0; \"$@\" 2>&1; echo status $?" sh
            ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:libtask_scenarios> ${name})
  set_tests_properties(Libtask.${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "^${output}status ${status}\n$"
    TIMEOUT ${SINEW_TEST_TIMEOUT} LABELS libtask ENVIRONMENT TSAN_OPTIONS=atexit_sleep_ms=0)
endfunction()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
foreach(source IN LISTS sources)
  file(READ ${source} text)
  string(REGEX MATCHALL "SCENARIO\\([A-Za-z]+" heads "${text}")
  foreach(head IN LISTS heads)
    string(REPLACE "SCENARIO(" "" name ${head})
    scenario(${name} "passed\n" 0)
  endforeach()
endforeach()

scenario(TheLastTaskToEndGivesTheStatus "" 7)
scenario(ALaterReturnResetsTheStatus "" 0)
scenario(ExitAllRunsExitHandlersAndNoOtherTask "goodbye\n" 4)
scenario(SystemTasksDoNotKeepTheProcessAlive "" 6)
scenario(TheLastTaskToTurnSystemRunsUntilItsNextSwitch "still here\n" 0)
scenario(BlockingTheLastTaskIsAStall "no runnable tasks! 2 tasks stalled\n" 1)
scenario(EndingTheLastRunnableTaskIsAStall "no runnable tasks! 1 tasks stalled\n" 1)
scenario(AnEmptyAltWaitsForGood "no runnable tasks! 1 tasks stalled\n" 1)
scenario(AfterADelayABlockedProgramWaitsForASignal "" 14)
scenario(SigquitListsTheTasksAndTheProgramGoesOn [[
task list:
     1  taskmain             asking 1 \(running\)
     2s sleeper              sleep
     3                       yield \(ready\)
went on
]] 0)
scenario(NeedstackAbortsWhenTooLittleIsLeft "enough\ntask stack overflow[^\n]*\n" ${aborted})
scenario(AnImpossibleStackIsRefused "sinew: taskcreate: [^\n]*too large[^\n]*\n" ${aborted})
scenario(UnlockingAFreeLockAborts "sinew: qunlock: [^\n]*\n" ${aborted})
scenario(UnlockingAReadLockForWritingAborts "sinew: wunlock: [^\n]*\n" ${aborted})
if(NOT SINEW_SANITIZE)  # which could not go on without address space either
  scenario(RunningOutOfStacksAborts "sinew: taskcreate: [^\n]*stack[^\n]*\n" ${aborted})
  if(CMAKE_CROSSCOMPILING_EMULATOR)  # qemu-user ignores RLIMIT_AS
    set_tests_properties(Libtask.RunningOutOfStacksAborts PROPERTIES DISABLED ON)
  endif()
endif()

# TSan takes tasks for threads, and follows no order between threads in the child of a fork.
set_property(TEST Libtask.AForkedChildGoesOnWithItsOwnTasks
                  Libtask.AForkedChildDialsANameWithoutItsParentsBlockingPool
                  Libtask.ALookUpThatAForkInterruptsEndsInBothProcesses
             PROPERTY ENVIRONMENT TSAN_OPTIONS=atexit_sleep_ms=0:report_bugs=0)
