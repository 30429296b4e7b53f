#include "sweep/case_filter.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <regex>

namespace aclbench {
namespace {

struct TooManySteps {};

/// A place in a text that counts the matcher's steps, since std::regex has no limit of its own. The matcher can do
/// next to nothing without comparing or copying a place.
class CountedPlace {
public:
    using iterator_category = std::bidirectional_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = const char&;

    static inline thread_local int64_t steps_left = 0;

    CountedPlace() = default;
    explicit CountedPlace(const char* place) : place_(place) {}
    CountedPlace(const CountedPlace& other) : place_(other.place_) { count(); }
    CountedPlace& operator=(const CountedPlace&) = default;
    ~CountedPlace() = default;

    reference operator*() const { return *place_; }
    CountedPlace& operator++() { return *this = CountedPlace(place_ + 1); }
    CountedPlace& operator--() { return *this = CountedPlace(place_ - 1); }
    CountedPlace operator++(int) { return CountedPlace(place_++); }
    CountedPlace operator--(int) { return CountedPlace(place_--); }
    bool operator==(const CountedPlace& other) const {
        count();
        return place_ == other.place_;
    }

private:
    static void count() {
        if (steps_left-- < 0) {
            throw TooManySteps();
        }
    }

    const char* place_ = nullptr;
};

/// Backtracking is quick on usual expressions, and the only way to match a back-reference. Once it has proved slow, or
/// on a text so long that it could overflow the stack, libstdc++'s breadth-first matcher takes over.
class BoundedSearch {
public:
    BoundedSearch(std::string option, const std::string& expression)
        : option_(std::move(option)), expression_(expression), backtracking_(expression) {}

    bool finds_in(const std::string& text) {
        constexpr size_t longest_for_backtracking = 2000;
        if (!is_slow_ && text.size() <= longest_for_backtracking) {
            if (const std::optional<bool> found = search(text, backtracking_, {})) {
                return *found;
            }
            is_slow_ = true;
        }
        try {
            if (!breadth_first_) {
                // With the skipping in the expression, the text is read once and not once from each start.
                breadth_first_.emplace("[\\s\\S]*(?:" + expression_ + ")", std::regex::ECMAScript | std::regex::nosubs |
                                                                               std::regex_constants::__polynomial);
            }
        } catch (const std::regex_error&) {
            refuse();  // It has a back-reference.
        }
        const std::optional<bool> found = search(text, *breadth_first_, std::regex_constants::match_continuous);
        if (!found) {
            refuse();
        }
        return *found;
    }

private:
    static std::optional<bool> search(const std::string& text, const std::regex& pattern,
                                      std::regex_constants::match_flag_type flags) {
        CountedPlace::steps_left = 4'000'000 + 1000 * std::ssize(text);
        try {
            return std::regex_search(CountedPlace(text.data()), CountedPlace(text.data() + text.size()), pattern,
                                     flags);
        } catch (const TooManySteps&) {
            return std::nullopt;
        }
    }

    [[noreturn]] void refuse() const {
        throw InputError(
            fmt::format("{} '{}' takes too many steps on one case; write it with fewer repeats, look-aheads or "
                        "back-references",
                        option_, expression_));
    }

    std::string option_;
    std::string expression_;
    std::regex backtracking_;
    std::optional<std::regex> breadth_first_;
    bool is_slow_ = false;
};

/// Whether a repeat or a back-reference has a number that may overflow an int. libstdc++ lets it wrap around.
bool has_huge_number(std::string_view expression) {
    constexpr size_t most_digits = 9;
    bool in_repeat = false;
    for (size_t at = 0; at < expression.size(); ++at) {
        const bool is_escape = expression[at] == '\\';
        in_repeat = expression[at] == '{' || (in_repeat && expression[at] != '}');
        const std::string_view rest = expression.substr(at + 1);
        if ((is_escape || in_repeat) && std::min(rest.find_first_not_of("0123456789"), rest.size()) > most_digits) {
            return true;
        }
        at += is_escape ? 1 : 0;
    }
    return false;
}

}  // namespace

std::function<bool(const std::string&)> text_search(const std::string& option, const std::string& expression) {
    if (has_huge_number(expression)) {
        throw InputError(
            fmt::format("{} '{}' has a repeat or a back-reference whose number is too large; a literal {{ "
                        "needs a \\",
                        option, expression));
    }
    try {
        return [search = BoundedSearch(option, expression)](const std::string& text) mutable {
            return search.finds_in(text);
        };
    } catch (const std::regex_error& error) {
        throw InputError(fmt::format("{} '{}' is not a regular expression ({}); a literal [, {{ or ( needs a \\",
                                     option, expression, error.what()));
    }
}

std::function<bool(const Case&)> case_filter(const std::string& expression) {
    if (expression.empty()) {
        return [](const Case&) { return true; };
    }
    return [finds_in = text_search("--filter", expression)](const Case& candidate) {
        return (!candidate.name.empty() && finds_in(candidate.name)) || finds_in(candidate.mapping.to_yaml());
    };
}

}  // namespace aclbench
