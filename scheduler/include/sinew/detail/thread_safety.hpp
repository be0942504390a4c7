// Annotations for Clang's thread-safety analysis, which checks in `./dev lint` that each field is
// used only under its lock. Elsewhere they expand to nothing, so they raise no warning in a program
// that has turned the analysis on for its own code.
#pragma once

#ifdef SINEW_CHECK_LOCKS
#define SINEW_LOCK_ATTRIBUTE(attribute) __attribute__((attribute))
#else
#define SINEW_LOCK_ATTRIBUTE(attribute)
#endif

/// For a class that is a lock, and for one that holds a lock for a scope.
#define SINEW_CAPABILITY SINEW_LOCK_ATTRIBUTE(capability("lock"))
#define SINEW_SCOPED_CAPABILITY SINEW_LOCK_ATTRIBUTE(scoped_lockable)
/// For a field that may be used only under the lock, and a function whose caller must hold it.
#define SINEW_GUARDED_BY(lock) SINEW_LOCK_ATTRIBUTE(guarded_by(lock))
#define SINEW_REQUIRES(...) SINEW_LOCK_ATTRIBUTE(requires_capability(__VA_ARGS__))
/// For functions that take or release a lock.
#define SINEW_ACQUIRES(...) SINEW_LOCK_ATTRIBUTE(acquire_capability(__VA_ARGS__))
#define SINEW_TRIES_TO_ACQUIRE(...) SINEW_LOCK_ATTRIBUTE(try_acquire_capability(true, __VA_ARGS__))
#define SINEW_RELEASES(...) SINEW_LOCK_ATTRIBUTE(release_capability(__VA_ARGS__))
/// For a function whose locking the analysis cannot follow. A comment says why it is safe.
#define SINEW_UNCHECKED_LOCKING SINEW_LOCK_ATTRIBUTE(no_thread_safety_analysis)
