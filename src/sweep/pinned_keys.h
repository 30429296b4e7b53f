#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/random.h"
#include "op/case.h"
#include "op/operator.h"

namespace aclbench {

/// Keys held to the values that a user gave, in the sweep grammar, as by `hunt --set`.
class PinnedKeys {
public:
    /// Each is `KEY=YAML`. Throws InputError for a key that the operator lacks.
    PinnedKeys(const std::vector<std::string>& assignments, const Operator& op);

    bool pins(std::string_view key) const;
    /// Sets each pinned key in `keys` to one of its values, for `resolve_case`.
    void draw(Value& keys, Random& random) const;

private:
    struct State;
    std::shared_ptr<const State> state_;
};

}  // namespace aclbench
