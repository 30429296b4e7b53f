#include "hunt/refusal_text.h"

#include <cctype>
#include <charconv>

namespace aclbench {

RefusalText read_refusal(const std::string& refusal) {
    constexpr int64_t largest_hint = 1024;
    RefusalText text;
    bool in_name = false;
    for (const char *next = refusal.data(), *end = next + refusal.size(); next < end;) {
        const auto letter = static_cast<unsigned char>(*next);
        if (std::isdigit(letter) != 0 && !in_name) {
            int64_t number = INT64_MAX;
            next = std::from_chars(next, end, number).ptr;
            next += next < end && *next == 'x' ? 1 : 0;
            if (number <= largest_hint) {
                text.numbers.push_back(number);
            }
            continue;
        }
        in_name = std::isalnum(letter) != 0 || letter == '_';
        if (letter != ',' && letter != ' ' && letter != '.' && letter != '-') {
            text.kind += *next;
        }
        ++next;
    }
    return text;
}

}  // namespace aclbench
