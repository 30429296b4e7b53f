#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/manifest/claims.h"
#include "backend/manifest/program_rule.h"
#include "op/catalogue.h"

namespace aclbench::manifest {

struct LaunchRule {
    ProgramRule program;
    Template entry;
    Condition when;
    bool once = false;
    std::vector<ArgumentRule> arguments = {};
    /// For CUDA, `grid` and `block`.
    std::vector<Expression> global = {};
    std::vector<Expression> local = {};
    std::optional<Expression> shared_bytes = {};
    std::string entry_location = {};
    std::string arguments_location = {};
};

/// What one side of one tensor's padding must be at least.
struct PaddingRule {
    std::string tensor;
    int64_t Padding::*side;
    Expression elements;
};

/// A manifest's file, parsed and checked. It is planned anew for each case.
struct Manifest {
    std::string name;
    const Operator* op = nullptr;
    Claims claims;
    DeviceApi api = DeviceApi::opencl;
    std::vector<Tunable> tunables = {};
    std::vector<Expression> rules = {};
    std::vector<PaddingRule> padding = {};
    std::optional<Expression> workspace = {};
    std::optional<Expression> overread_bytes = {};
    /// All but the overread.
    Liberties liberties = {};
    std::vector<LaunchRule> launches = {};
};

/// Throws InputError, with the file and line.
Manifest read_manifest(const std::string& path, const Catalogue& catalogue);
/// Only `accepts`, `require` and `allow`, which a kernel in Python declares too.
Manifest read_terms(const YamlNode& root, const Operator& op);

}  // namespace aclbench::manifest
