#pragma once

#include "op/reference_job.h"

namespace aclbench::conv_transpose {

/// The most products that any output has.
int64_t most_terms(const Problem& problem);
void reference(const ReferenceJob& job);

}  // namespace aclbench::conv_transpose
