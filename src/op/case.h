#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "op/data_recipe.h"
#include "op/problem.h"

namespace aclbench {

struct Operator;

/// How a CPU kernel's windows reach its threads.
struct Schedule {
    enum class Strategy { fixed, dynamic };  ///< `static` and `dynamic` in a sweep.
    Strategy strategy = Strategy::fixed;
    /// 0 leaves the number to the scheduler.
    int64_t windows = 0;
};

struct Tolerance {
    double absolute = 0;
    double relative = 0;

    bool operator==(const Tolerance&) const = default;
};

/// What the user asked to have in one input: a distribution, a .npy file, or neither.
struct InputSource {
    std::optional<Distribution> fill;
    std::string file;
    /// In a model, what the node really got: dense and in logical order. They win over the other two.
    std::optional<const std::byte*> items = {};
};

enum class ExpectedStatus { runs, invalid, unsupported };

/// One resolved case of a sweep.
struct Case {
    /// Canonical, `op` first, without `name`, `count` and `time`. Its YAML is the case line.
    Value mapping;
    uint64_t id = 0;
    /// A hash of what decides the data and the answer: not layout, padding, threads or tolerance.
    uint64_t logical_id = 0;
    std::string name;
    int64_t count = 1;
    bool timed = true;

    const Operator* op = nullptr;
    /// The operator's own verdict. If it refuses, `problem` and `inputs` mean nothing.
    Status validity;
    /// With the case's padding applied and its quantization complete. `threads` is 1 here: see below.
    Problem problem;
    bool padded_after_configure = false;
    /// The case's own thread count; 0 leaves it to the run.
    int threads = 0;
    Schedule schedule;

    /// One for each input of `problem`.
    std::vector<InputSource> inputs;
    Values values = Values::usual;
    /// One for each output, or none at all. A path is empty if that output has no file.
    std::vector<std::string> expect_files;
    std::optional<Tolerance> tolerance;
    ExpectedStatus expected_status = ExpectedStatus::runs;
};

}  // namespace aclbench
