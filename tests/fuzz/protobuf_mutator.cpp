#include <algorithm>
#include <cstdint>
#include <random>

#include "parsers.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace aclbench::fuzz {
namespace {

enum WireType : uint64_t { varint = 0, eight_bytes = 1, with_length = 2, four_bytes = 5 };

struct WireField {
    uint64_t tag = 0;
    uint64_t number = 0;
    std::string bytes;

    uint64_t type() const { return tag & 7; }
};

bool take_varint(std::string_view& rest, uint64_t& number) {
    number = 0;
    for (int shift = 0; shift < 64 && !rest.empty(); shift += 7) {
        const auto byte = static_cast<uint8_t>(rest.front());
        rest.remove_prefix(1);
        number |= uint64_t{byte & 127U} << shift;
        if (byte < 128) {
            return true;
        }
    }
    return false;
}

void put_varint(std::string& bytes, uint64_t number) {
    for (; number >= 128; number >>= 7) {
        bytes += static_cast<char>(number | 128);
    }
    bytes += static_cast<char>(number);
}

/// Empty unless the bytes are a message.
std::vector<WireField> fields_of(std::string_view rest) {
    std::vector<WireField> fields;
    while (!rest.empty()) {
        WireField& field = fields.emplace_back();
        if (!take_varint(rest, field.tag) || field.tag < 8) {
            return {};
        }
        const bool is_fixed = field.type() == eight_bytes || field.type() == four_bytes;
        if (!is_fixed &&
            ((field.type() != varint && field.type() != with_length) || !take_varint(rest, field.number))) {
            return {};
        }
        const uint64_t fixed_length = field.type() == four_bytes ? 4 : 8;
        const uint64_t length = is_fixed ? fixed_length : field.type() == varint ? 0 : field.number;
        if (length > rest.size()) {
            return {};
        }
        field.bytes = rest.substr(0, length);
        rest.remove_prefix(length);
    }
    return fields;
}

uint64_t edge_number(uint64_t old, std::mt19937& random) {
    const uint64_t power = uint64_t{1} << (random() % 64);
    const uint64_t choices[] = {0, 1, old + 1, old - 1, random() % 28, -(random() % 8), power, power - 1, -power};
    return choices[random() % std::size(choices)];
}

void mutate_bytes(std::string& bytes, bool keeps_length, std::mt19937& random) {
    const size_t size = bytes.size();
    if (size > 0 && size % 8 == 0 && random() % 2 == 0) {  // Shapes, axes and indices are raw 64-bit integers.
        char* const item = &bytes[random() % (size / 8) * 8];
        uint64_t number = 0;
        std::copy_n(item, sizeof number, reinterpret_cast<char*>(&number));
        number = edge_number(number, random);
        std::copy_n(reinterpret_cast<const char*>(&number), sizeof number, item);
        return;
    }
    bytes.resize(size + 24);
    const size_t changed = LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size());
    bytes.resize(keeps_length ? size : changed);
}

std::string mutate_message(std::string message, std::mt19937& random) {
    std::vector<WireField> fields = fields_of(message);
    if (fields.empty()) {
        mutate_bytes(message, false, random);
        return message;
    }
    // Long fields are chosen more often, since they hold more fields.
    std::vector<double> weights;
    weights.reserve(fields.size());
    for (const WireField& field : fields) {
        weights.push_back(static_cast<double>(std::min<size_t>(field.bytes.size(), 256) + 6));
    }
    const auto chosen = fields.begin() + std::discrete_distribution<int>(weights.begin(), weights.end())(random);
    const WireField other = fields[random() % fields.size()];
    if (const auto action = random() % 24; action == 0) {
        fields.erase(chosen);
    } else if (action == 1) {
        fields.insert(chosen, other);
    } else if (action == 2 && other.type() == chosen->type()) {
        *chosen = {chosen->tag, other.number, other.bytes};
    } else if (action == 3) {
        chosen->tag = (1 + random() % 25) * 8 + chosen->type();
    } else if (chosen->type() == varint) {
        chosen->number = edge_number(chosen->number, random);
    } else if (chosen->type() == with_length) {
        chosen->bytes = mutate_message(chosen->bytes, random);
    } else {
        mutate_bytes(chosen->bytes, true, random);
    }
    message.clear();
    for (const WireField& field : fields) {
        put_varint(message, field.tag);
        if (field.type() == varint || field.type() == with_length) {
            put_varint(message, field.type() == varint ? field.number : field.bytes.size());
        }
        message += field.bytes;
    }
    return message;
}

}  // namespace

std::string mutate_protobuf(const std::string& message, unsigned seed) {
    std::mt19937 random(seed);
    return mutate_message(message, random);
}

}  // namespace aclbench::fuzz
