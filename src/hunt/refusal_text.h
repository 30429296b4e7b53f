#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace aclbench {

/// What can be learnt from a `validate` message without understanding it.
struct RefusalText {
    /// The message less the numbers and shapes that it quotes, which is the same for one rule. `shape1` stays.
    std::string kind;
    /// Those small enough to be a size or a multiple that the kernel wants.
    std::vector<int64_t> numbers;
};

RefusalText read_refusal(const std::string& refusal);

}  // namespace aclbench
