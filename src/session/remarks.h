#pragma once

#include "check/verdict.h"

namespace aclbench {

/// What running a case again, or ending its worker, has shown.
enum class Remark {
    passes_alone,
    passes_each_set_alone,
    not_rerun,
    passes_if_padded_before_configure,
    passes_without_padding,
    fails_without_padding,
    index_may_overflow,
    passed_until_release,
    simulated_more_simply,
    fails_only_sometimes,
};

/// Adds its clause to the verdict's detail. Known-failures files match that text, so the wording stays as it is.
void add_remark(Verdict& verdict, Remark remark);

}  // namespace aclbench
