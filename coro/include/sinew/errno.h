// An errno that stays right when a coroutine resumes on another thread.
//
// The C library tells the compiler that errno's address never changes, so optimised code looks it
// up once and keeps it across a switch. This definition is looked up at every use.
#pragma once

#include <errno.h>  // NOLINT(modernize-deprecated-headers): C includes this file too

#ifdef __cplusplus
extern "C" int* sinew_errno_location() noexcept;
#else
int* sinew_errno_location(void);
#endif

#undef errno
#define errno (*sinew_errno_location())
