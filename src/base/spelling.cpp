#include "base/spelling.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"

namespace aclbench {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        size_t diagonal = row[0]++;
        for (size_t column = 1; column < row.size(); ++column) {
            const size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
            diagonal = row[column];
            row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

const std::string* nearest_word(std::string_view typed, const std::vector<std::string>& known) {
    const std::string lower = lowercase(typed.substr(0, 64));
    const std::string* nearest = nullptr;
    size_t nearest_distance = std::max<size_t>(2, lower.size() / 3) + 1;
    for (const std::string& candidate : known) {
        const size_t distance = edit_distance(lower, lowercase(candidate));
        if (distance < nearest_distance && distance < std::max(lower.size(), candidate.size())) {
            nearest = &candidate;
            nearest_distance = distance;
        }
    }
    return nearest;
}

}  // namespace aclbench
