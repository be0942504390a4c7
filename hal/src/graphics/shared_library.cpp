// Finds a function with dlopen() and dlsym(), and says what to install if that fails.
#include "graphics/shared_library.hpp"

#include <dlfcn.h>

#include <sinew/hal/input_file.hpp>

namespace sinew::hal {

void* SharedLibrary::find(const char* function) const {
  void* const library = dlopen(file, RTLD_LAZY);
  void* const address = library != nullptr ? dlsym(library, function) : nullptr;
  if (address != nullptr) return address;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): each thread has its own
  throw InputError(std::string(dlerror()) + "; install " + advice);
}

}  // namespace sinew::hal
