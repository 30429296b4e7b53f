#include "base/value.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

namespace aclbench {
namespace {

void append_text(std::string& line, const std::string& text) {
    const auto plain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.' || letter == '/';
    };
    const bool starts_as_word =
        !text.empty() && (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '/');
    const bool reserved = text == "null" || text == "Null" || text == "NULL" || text == "true" || text == "false";
    if (starts_as_word && !reserved && std::all_of(text.begin(), text.end(), plain)) {
        line += text;
        return;
    }
    line += '"';
    for (const char letter : text) {
        if (static_cast<unsigned char>(letter) < 0x20 || letter == 0x7f) {
            line += fmt::format("\\x{:02x}", static_cast<int>(letter));
            continue;
        }
        if (letter == '"' || letter == '\\') {
            line += '\\';
        }
        line += letter;
    }
    line += '"';
}

void append_real(std::string& line, double number) {
    line += fmt::format("{}", number);
}

}  // namespace

Value::Value() = default;
Value::Value(bool flag) : kind_(Kind::boolean), integer_(flag ? 1 : 0) {}
Value::Value(double number) : kind_(Kind::real), real_(number) {}
Value::Value(const char* text) : kind_(Kind::text), text_(text) {}
Value::Value(std::string text) : kind_(Kind::text), text_(std::move(text)) {}
Value::Value(List items) : kind_(Kind::list), items_(std::move(items)) {}
Value::Value(const std::vector<int64_t>& numbers) : kind_(Kind::list), items_(numbers.begin(), numbers.end()) {}
Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

Value Value::mapping(std::vector<Entry> entries) {
    Value value;
    value.kind_ = Kind::mapping;
    value.entries_ = std::move(entries);
    return value;
}

void Value::expect(Kind kind) const {
    if (kind_ != kind) {
        throw std::logic_error(fmt::format("the value {} is read as the wrong kind", to_yaml()));
    }
}

bool Value::boolean() const {
    return integer() != 0;
}

int64_t Value::integer() const {
    if (kind_ != Kind::boolean) {
        expect(Kind::integer);
    }
    return integer_;
}

double Value::real() const {
    return kind_ == Kind::real ? real_ : static_cast<double>(integer());
}

const std::string& Value::text() const {
    expect(Kind::text);
    return text_;
}

const Value::List& Value::list() const {
    expect(Kind::list);
    return items_;
}

Value::List& Value::list() {
    expect(Kind::list);
    return items_;
}

std::vector<int64_t> Value::integers() const {
    std::vector<int64_t> numbers;
    numbers.reserve(list().size());
    for (const Value& item : items_) {
        numbers.push_back(item.integer());
    }
    return numbers;
}

const std::vector<Value::Entry>& Value::entries() const {
    expect(Kind::mapping);
    return entries_;
}

std::vector<Value::Entry>& Value::entries() {
    expect(Kind::mapping);
    return entries_;
}

const Value* Value::find(std::string_view key) const {
    for (const Entry& entry : entries_) {
        if (entry.first == key) {
            return &entry.second;
        }
    }
    return nullptr;
}

Value* Value::find(std::string_view key) {
    return const_cast<Value*>(std::as_const(*this).find(key));
}

const Value& Value::at(std::string_view key) const {
    const Value* found = find(key);
    if (found == nullptr) {
        throw std::logic_error(fmt::format("{} has no key '{}'", to_yaml(), key));
    }
    return *found;
}

Value& Value::set(std::string_view key, Value value) {
    if (kind_ == Kind::null) {
        kind_ = Kind::mapping;
    }
    if (Value* found = find(key)) {
        *found = std::move(value);
    } else {
        entries().emplace_back(key, std::move(value));
    }
    return *this;
}

void Value::erase(std::string_view key) {
    std::erase_if(entries_, [key](const Entry& entry) { return entry.first == key; });
}

void Value::append_to(std::string& line, const Syntax& syntax) const {
    const char* separator = "";
    switch (kind()) {
        case Value::Kind::null:
            line += "null";
            break;
        case Value::Kind::boolean:
            line += boolean() ? "true" : "false";
            break;
        case Value::Kind::integer:
            line += std::to_string(integer());
            break;
        case Value::Kind::real:
            syntax.append_real(line, real_);
            break;
        case Value::Kind::text:
            syntax.append_text(line, text());
            break;
        case Value::Kind::list:
            line += '[';
            for (const Value& item : list()) {
                line += std::exchange(separator, syntax.comma);
                item.append_to(line, syntax);
            }
            line += ']';
            break;
        case Value::Kind::mapping:
            line += '{';
            for (const auto& [key, item] : entries()) {
                line += std::exchange(separator, syntax.comma);
                syntax.append_text(line, key);
                line += syntax.colon;
                item.append_to(line, syntax);
            }
            line += '}';
            break;
    }
}

std::string Value::to_yaml() const {
    std::string line;
    append_to(line, {", ", ": ", append_text, append_real});
    return line;
}

bool Value::operator==(const Value& other) const {
    return kind_ == other.kind_ && integer_ == other.integer_ && real_ == other.real_ && text_ == other.text_ &&
           items_ == other.items_ && entries_ == other.entries_;
}

}  // namespace aclbench
