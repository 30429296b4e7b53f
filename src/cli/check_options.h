#pragma once

#include "cli/command.h"
#include "op/operator.h"
#include "session/recorder.h"

namespace aclbench {

/// What `--op` names. Throws InputError.
const Operator& operator_named(const std::string& typed);

/// The options that pick backends and say how to check, shared by `run`, `hunt` and `tune`.
struct CheckOptions {
    std::vector<std::string> backends;
    std::string impl;
    std::string out;
    std::string known_failures;
    int64_t threads = 0;
    int64_t jobs = 1;
    double timeout_seconds = 0;
    bool oclgrind = false;
    bool sanitize = false;
    bool dump = false;

    /// `--backend`, `--impl`, `--threads` and `--timeout`.
    void declare_targets(Command& command, const std::string& default_backends = "cpu and opencl");
    /// `--out`, `--known-failures` and `--dump`.
    void declare_results(Command& command);
    /// Those three and the others.
    void declare_checks(Command& command);
    /// Puts users' references under the timeout, and lets Ctrl-C end a wait for one.
    void limit_references() const;

    /// Reports backends that cannot be used. Empty if one that the user named is among them, or if none is left.
    std::vector<Target> find_targets() const;
    /// `--out`, or the name of a new folder under results/.
    std::string choose_folder() const;
    CheckSettings settings(uint64_t seed, const std::string& folder) const;
    /// `rerun_options` are further options, already quoted, for the rerun lines.
    Recorder make_recorder(const std::vector<Target>& targets, uint64_t seed,
                           const std::string& rerun_options = {}) const;
    /// All but what is known of the sweep and of timing.
    RunRecord describe_run(const std::vector<Target>& targets, const CheckSettings& settings) const;
};

}  // namespace aclbench
