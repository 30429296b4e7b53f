#pragma once

#include <array>

#include "results/record.h"

namespace aclbench {

/// A number of a record, under the name that results files give it. Writing, reading and the CSV follow these lists.
template <class Record>
struct Figure {
    const char* name;
    double Record::*member;
};

inline constexpr auto accuracy_figures = std::to_array<Figure<Accuracy>>({
    {"max_abs", &Accuracy::max_abs},
    {"max_rel", &Accuracy::max_rel},
    {"max_ulp", &Accuracy::max_ulp},
    {"bound_used", &Accuracy::bound_used},
});

inline constexpr auto timing_figures = std::to_array<Figure<Timing>>({
    {"median_ns", &Timing::median_ns},
    {"ci_low_ns", &Timing::ci_low_ns},
    {"ci_high_ns", &Timing::ci_high_ns},
    {"min_ns", &Timing::min_ns},
    {"configure_ns", &Timing::configure_ns},
    {"compile_ns", &Timing::compile_ns},
    {"prepare_ns", &Timing::prepare_ns},
    {"first_run_ns", &Timing::first_run_ns},
    {"gflops", &Timing::gflops},
    {"gbps", &Timing::gbps},
    {"roofline", &Timing::roofline},
    {"peak_gflops", &Timing::peak_gflops},
    {"peak_gbps", &Timing::peak_gbps},
    {"memcpy_gbps", &Timing::memcpy_gbps},
    {"compute_probe_ns", &Timing::compute_probe_ns},
    {"memory_probe_ns", &Timing::memory_probe_ns},
});

inline constexpr auto ratio_figures = std::to_array<Figure<BaselineRatio>>({
    {"ratio", &BaselineRatio::ratio},
    {"ci_low", &BaselineRatio::ci_low},
    {"ci_high", &BaselineRatio::ci_high},
});

}  // namespace aclbench
