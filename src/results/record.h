#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/value.h"
#include "check/verdict.h"
#include "measure/timing.h"

namespace aclbench {

/// A backend on one device, as a run used it.
struct TargetRecord {
    std::string backend;
    /// The device's name; " #2" tells equal ones apart.
    std::string device;
    std::string driver;
    /// "cpu", "gpu" or "other".
    std::string kind;
    /// The `--backend` value that picks exactly this one.
    std::string selector;
    /// Of the library behind a plugin. Empty if it names none.
    std::string library_version = {};
    /// Changes with the kernels' code. Empty in files of release 0.1.
    std::string fingerprint = {};
    /// The `--backend` or `--baseline` value that asked for it. Empty if it ran by default.
    std::string named_as = {};
    /// In a run that holds some backends to others.
    enum class Role { none, candidate, baseline };
    Role role = Role::none;
};

/// The first line of a results file.
struct RunRecord {
    std::string version;
    std::string build_type;
    std::string command;
    /// ISO 8601, UTC.
    std::string started;
    uint64_t seed = 0;
    int threads = 1;
    CacheState cache = CacheState::warm;
    /// A flat mapping: cpu, cores, architecture, kernel, governor, load, emulated.
    Value machine = Value::mapping();
    std::vector<TargetRecord> targets;
    /// What makes this run's times hard to compare with another's.
    std::vector<std::string> warnings;
    /// For each operator, the values of the keys that a case's mapping leaves out.
    Value defaults = Value::mapping();

    /// Hashes the selected cases of all shards together, so that a foreign shard or a changed sweep is noticed.
    std::string sweep_hash;
    /// The options that decide which records there are and what they hold; `--resume` refuses different ones.
    Value settings = Value::mapping();
    /// A fingerprint of the `--known-failures` file, or "none". Empty in files of release 0.1.
    std::string known_failures;
    /// Counted from 1.
    int64_t shard_index = 1;
    int64_t shard_count = 1;

    /// Whether this one of `settings` is true.
    bool has_setting(std::string_view flag) const;
    /// `--threshold` as a share, if the run is a gate.
    std::optional<double> threshold() const;
};

/// A copy of a tensor that an inference makes, between two devices or between two layouts on one.
struct Transfer {
    std::string tensor;
    std::string from;
    std::string to;
    int64_t bytes = 0;
    /// 0 if it was not timed.
    double median_ns = 0;
};

/// How a model was run.
struct WholeModel {
    /// For each backend's name, the number of its nodes.
    Value placement = Value::mapping();
    std::vector<Transfer> transfers;
    /// The buffers that the tensors between nodes share, and the most bytes of such tensors that are live at once.
    int64_t buffer_bytes = 0;
    int64_t live_bytes = 0;
    /// Weights and workspaces, as a timed inference holds them. 0 if it was not timed.
    int64_t weight_bytes = 0;
    /// Empty if no node failed.
    std::string first_wrong;
};

/// One case on one backend, device and implementation.
struct CaseRecord {
    /// 16 hexadecimal digits.
    std::string id;
    std::string name;
    int64_t count = 1;
    Value mapping;
    /// See `title_of`.
    std::string title;
    std::string backend;
    std::string device;
    /// Empty if none accepted the case.
    std::string impl;
    /// The tuned parameters that were applied; null if none.
    Value tuning;
    Verdict verdict;
    std::string repro;
    /// From `hunt`: the smallest failing mapping; otherwise null.
    Value shrunk;
    std::optional<Timing> time;
    /// Of a model's node: the names of the nodes in the model's file that it covers.
    std::optional<std::vector<std::string>> nodes = {};
    /// In a model's run: the index in RunRecord::targets of the backend under test. A fallback may have run the node.
    int64_t under_test = -1;
    /// Set if the record is that of a whole model.
    std::optional<WholeModel> model = {};
};

}  // namespace aclbench
