// Found before the system's <errno.h> by everything that links Sinew, so that inline code such as
// std::stoi gets Sinew's errno even when its header is included first.
#include_next <errno.h>
#include <sinew/errno.h>
