#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "op/launch_plan.h"

namespace aclbench {

/// A line that a compiler or a sanitizer names.
struct SourcePlace {
    std::string file;
    long line = 0;

    bool operator<(const SourcePlace& other) const { return std::tie(file, line) < std::tie(other.file, other.line); }
};

/// "kernel.cl:7 `the line's text`". The text is that of the last program which has the file, or else the file's own.
std::string quote_place(const SourcePlace& place, const std::vector<ProgramSource>& programs);

std::string_view without_indent(std::string_view text);

}  // namespace aclbench
