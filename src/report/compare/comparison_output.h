#pragma once

#include <functional>
#include <string_view>

#include "report/compare/comparison.h"
#include "report/document.h"

namespace aclbench {

/// For a terminal or a pull request: every case of a small comparison, and the largest changes of a large one.
Document describe_comparison(RunComparison& comparison);

/// One JSON object with every case, handed to `write` piece by piece.
void write_comparison_json(RunComparison& comparison, const std::function<void(std::string_view)>& write);

}  // namespace aclbench
