#include "base/spelling.h"

#include <algorithm>
#include <filesystem>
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

std::string advice_on_missing_file(const std::string& path) {
    std::string with_slashes = path;
    std::ranges::replace(with_slashes, '\\', '/');
    const std::filesystem::path wanted(with_slashes);
    std::error_code error;
    std::vector<std::string> names;
    for (std::filesystem::directory_iterator entry(wanted.has_parent_path() ? wanted.parent_path() : ".", error), end;
         entry != end; entry.increment(error)) {
        if (entry->is_regular_file(error)) {
            names.push_back(entry->path().filename());
        }
    }
    std::ranges::sort(names);
    const std::string* nearest = nearest_word(wanted.filename().string(), names);
    return nearest != nullptr ? "; did you mean '" + (wanted.parent_path() / *nearest).string() + "'?" : "";
}

}  // namespace aclbench
