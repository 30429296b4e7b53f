#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend/manifest/arguments.h"

namespace aclbench::manifest {

/// How a launch's program is built: the keys `source`, `options` and `defines`.
class ProgramRule {
public:
    /// Paths are relative to `folder`.
    explicit ProgramRule(std::string folder) : folder_(std::move(folder)) {}

    /// Takes those of the keys that `owner` has. Its source replaces an earlier one, as does a define of the same
    /// name; its options are added. Throws InputError.
    void read(const YamlNode& owner, const Variables& variables);
    /// A macro that always has the value of the variable of its name.
    void define_variable(const YamlNode& name, const Variables& variables);

    bool has_source() const { return source_ != nullptr; }
    ProgramSource build(const Scope& scope) const;

private:
    struct Define {
        std::string name;
        Condition when;
        /// Null for a macro with no value.
        std::function<std::string(const Scope&)> value;
    };

    void read_source(const YamlNode& node);
    void read_define(const YamlNode& name, const YamlNode& node, const Variables& variables);
    std::string options(const Scope& scope) const;

    std::string folder_;
    /// Its options name the files' folders.
    std::shared_ptr<const ProgramSource> source_;
    std::vector<Template> options_;
    std::vector<Define> defines_;
};

/// Fails unless the node is a C identifier.
void expect_identifier(const YamlNode& name);

}  // namespace aclbench::manifest
