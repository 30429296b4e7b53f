#include "tensor/format.h"

#include <algorithm>
#include <charconv>

#include "base/status.h"

namespace aclbench {
namespace {

constexpr int64_t most_elements_in_block = 1 << 16;

bool is_capital(char letter) {
    return letter >= 'A' && letter <= 'Z';
}

int64_t axis_of_letter(char letter) {
    return letter - (is_capital(letter) ? 'A' : 'a');
}

Dims read_order(std::string_view letters) {
    require(!letters.empty(), "a format starts with a letter for each axis, as in aBcd4b");
    Dims order;
    for (const char letter : letters) {
        const int64_t axis = axis_of_letter(letter);
        require(axis >= 0 && axis < max_rank,
                "a format names the axes a to f (nChw8c is aBcd8b), and '{}' is none of them", letter);
        require(std::count(order.begin(), order.end(), axis) == 0, "it repeats the letter {}; each axis comes once",
                letter);
        order.push_back(axis);
    }
    for (int64_t axis = 0; axis < std::ssize(order); ++axis) {
        require(std::count(order.begin(), order.end(), axis) == 1, "it has {} axes, but no letter {}", order.size(),
                static_cast<char>('a' + axis));
    }
    return order;
}

}  // namespace

Format Format::parse(std::string_view tag) {
    const std::string_view letters = tag.substr(0, tag.find_first_of("0123456789"));
    Format format{read_order(letters)};
    int64_t elements = 1;
    for (const char *next = tag.data() + letters.size(), *end = tag.data() + tag.size(); next < end; ++next) {
        int64_t size = 0;
        next = std::from_chars(next, end, size).ptr;
        require(size >= 2 && next < end && *next >= 'a' && *next <= 'z',
                "each block is a size of at least 2 and then a small letter, as in 4b");
        require(letters.find(static_cast<char>(*next - 'a' + 'A')) != std::string_view::npos,
                "it has a block of {}, but no capital that marks that axis as split", *next);
        require(size <= most_elements_in_block / elements && format.blocks.size() < max_inner_blocks,
                "it may have {} blocks, which together hold {} elements", max_inner_blocks, most_elements_in_block);
        elements *= size;
        format.blocks.push_back({axis_of_letter(*next), size});
    }
    for (const char letter : letters) {
        require(!is_capital(letter) || std::ranges::count(format.blocks, axis_of_letter(letter), &InnerBlock::axis) > 0,
                "the capital {} marks a split axis, but no block such as 4{} follows", letter,
                static_cast<char>('a' + axis_of_letter(letter)));
    }
    return format;
}

std::string Format::tag() const {
    std::string text;
    for (const int64_t axis : order) {
        text += static_cast<char>((std::ranges::count(blocks, axis, &InnerBlock::axis) > 0 ? 'A' : 'a') + axis);
    }
    for (const InnerBlock& block : blocks) {
        text += std::to_string(block.size) + static_cast<char>('a' + block.axis);
    }
    return text;
}

}  // namespace aclbench
