#pragma once

#include <string>
#include <vector>

#include "backend/manifest/manifest.h"

namespace aclbench::python {

/// A Python function as an implementation of one operator.
class Function {
public:
    /// `declared` is one of the kernels that the service's `load` lists. Throws InputError, at the function's line.
    Function(const Value& declared, const Operator& op);

    /// The operator that a declaration names. Throws as `read_operator` does.
    static const Operator& operator_of(const Value& declared, const Catalogue& catalogue);

    const std::string& name() const { return name_; }
    const Operator& op() const { return *terms_.op; }
    const OptIns& opt_ins() const { return opt_ins_; }
    Value formats_for(const Problem& problem) const { return terms_.claims.formats_for(problem); }

    // These throw Refusal.
    void require_accepted(const Problem& problem, const DeviceInfo& device) const;
    Requirements requirements(const Problem& problem, const DeviceInfo& device) const;
    /// See DescribeCall.
    Value describe_call(const Problem& problem, const DeviceInfo& device) const;

private:
    std::string name_;
    Value declared_;
    manifest::Manifest terms_;
    OptIns opt_ins_;
    /// The parameters that name a variable of manifests.
    std::vector<std::pair<std::string, expression::Term>> variables_;
    /// It has no way to learn a quantized tensor's scale, and has not claimed such a type.
    bool ignores_quantization_ = false;
};

}  // namespace aclbench::python
