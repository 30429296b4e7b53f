#pragma once

#include <optional>
#include <vector>

#include "op/case.h"
#include "op/operator.h"

namespace aclbench {

/// Makes cases from keys as KeyReader types them. Each member throws InputError, with no location.
class CaseBuilder {
public:
    /// `keys` must outlive the builder.
    CaseBuilder(const Operator& op, const Value& keys);

    /// The paddings that the keys stand for: the set of `edge`, or else their one padding, which may be null.
    std::vector<Value> paddings();

    /// Only the mapping, the id and the labels, which is quicker. It still checks the case's files.
    Case identify(const Value& padding);
    Case build(const Value& padding, uint64_t seed);

private:
    void resolve_own_keys();
    /// The dense problem or, if the operator refuses it, stand-ins that carry the tensors' names.
    const Problem& described();
    Case with_identity(const Value& padding);

    const Operator& op_;
    const Value& keys_;
    Value own_keys_;
    /// In its one spelling.
    Value dtype_;
    Status validity_;
    std::optional<Problem> problem_;
};

}  // namespace aclbench
