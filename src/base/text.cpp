#include "base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/spelling.h"

namespace aclbench {
namespace {

std::string in_units(double value, double step, const std::array<const char*, 4>& units) {
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < units.size(); ++unit) {
        value /= step;
    }
    return value >= 999.5 ? fmt::format("{:.0f} {}", value, units[unit]) : fmt::format("{:.3g} {}", value, units[unit]);
}

}  // namespace

std::string lowercase(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    return lower;
}

std::string bare_word(std::string_view word) {
    std::string letters = lowercase(word);
    std::erase_if(letters, [](char letter) { return letter == '_' || letter == '-' || letter == ' '; });
    return letters;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    return fmt::format("{}", fmt::join(parts, separator));
}

std::string join(const std::vector<int64_t>& numbers, std::string_view separator) {
    return fmt::format("{}", fmt::join(numbers, separator));
}

std::string suggestion(std::string_view typed, const std::vector<std::string>& known) {
    const std::string* nearest = nearest_word(typed, known);
    return nearest != nullptr ? fmt::format("did you mean '{}'?", *nearest) : "expected one of: " + join(known);
}

std::string shell_quote(std::string_view word) {
    const auto plain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || std::string_view("_-+./:=@%,").find(letter) != std::string_view::npos;
    };
    if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) {
        return std::string(word);
    }
    std::string quoted = "'";
    for (const char letter : word) {
        quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    }
    return quoted + "'";
}

std::string format_bytes(double bytes) {
    return in_units(bytes, 1024, {"B", "KiB", "MiB", "GiB"});
}

std::string format_duration(double nanoseconds) {
    return in_units(nanoseconds, 1000, {"ns", "us", "ms", "s"});
}

std::string plural(int64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace aclbench
