// `sinew grade` on a generated class.
#pragma once

#include "measure.hpp"

namespace bench {

/// Seconds to grade 30 solutions on 10 fields, each run lasting a simulated minute. It is the
/// median of `runs` whole batches, on all cores.
double grade_class(Count runs);

}  // namespace bench
