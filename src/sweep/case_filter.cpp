#include "sweep/case_filter.h"

#include <regex>

namespace aclbench {

std::function<bool(const Case&)> case_filter(const std::string& expression) {
    if (expression.empty()) {
        return [](const Case&) { return true; };
    }
    try {
        return [pattern = std::regex(expression, std::regex::optimize)](const Case& candidate) {
            return (!candidate.name.empty() && std::regex_search(candidate.name, pattern)) ||
                   std::regex_search(candidate.mapping.to_yaml(), pattern);
        };
    } catch (const std::regex_error& error) {
        throw InputError(fmt::format("--filter '{}' is not a regular expression ({}); a literal [, {{ or ( needs a \\",
                                     expression, error.what()));
    }
}

}  // namespace aclbench
