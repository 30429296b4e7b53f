#include "base/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/status.h"

namespace aclbench {
namespace {

using Json = nlohmann::json;

void append_json_text(std::string& line, const std::string& text) {
    const auto plain = [](char letter) { return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\'; };
    if (std::all_of(text.begin(), text.end(), plain)) {
        line.append(1, '"').append(text).append(1, '"');
    } else {
        line += Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
    }
}

void append_json_real(std::string& line, double number) {
    const std::string digits = fmt::format("{}", number);
    if (!std::isfinite(number)) {
        append_json_text(line, std::isnan(number) ? "nan" : digits);
    } else {
        line.append(digits).append(digits.find_first_of(".e") == std::string::npos ? ".0" : "");
    }
}

/// Takes the parser's events, so that no second tree is built for each line of a results file.
class ValueBuilder {
public:
    explicit ValueBuilder(Value& root) : root_(root) {}

    bool null() { return add({}); }
    bool boolean(bool flag) { return add(flag); }
    bool number_integer(int64_t number) { return add(number); }
    bool number_unsigned(uint64_t number) {
        return number <= INT64_MAX ? add(number) : add(static_cast<double>(number));
    }
    bool number_float(double number, const std::string& /*typed*/) { return add(number); }
    bool string(const std::string& text) { return add(text); }
    static bool binary(Json::binary_t& /*bytes*/) { return false; }
    bool start_object(size_t /*size*/) { return open(Value::mapping()); }
    bool start_array(size_t /*size*/) { return open(Value::List{}); }
    bool end_object() { return close(); }
    bool end_array() { return close(); }
    bool key(const std::string& name) {
        open_.back()->entries().emplace_back(name, Value());
        return true;
    }
    static bool parse_error(size_t position, const std::string& /*token*/, const std::exception& /*error*/) {
        throw InputError(fmt::format("this is not JSON (column {})", position));
    }

private:
    Value& next_slot() {
        if (open_.empty()) {
            return root_;
        }
        Value& parent = *open_.back();
        return parent.is(Value::Kind::list) ? parent.list().emplace_back() : parent.entries().back().second;
    }

    bool add(Value value) {
        next_slot() = std::move(value);
        return true;
    }

    bool open(Value container) {
        constexpr size_t deepest = 64;
        if (open_.size() == deepest) {
            throw InputError(fmt::format("values are nested more than {} deep", deepest));
        }
        open_.push_back(&(next_slot() = std::move(container)));
        return true;
    }

    bool close() {
        open_.pop_back();
        return true;
    }

    Value& root_;
    std::vector<Value*> open_;
};

}  // namespace

std::string to_json(const Value& value) {
    std::string line;
    value.append_to(line, {",", ":", append_json_text, append_json_real});
    return line;
}

Value parse_json(std::string_view text) {
    Value root;
    ValueBuilder builder(root);
    Json::sax_parse(text.data(), text.data() + text.size(), &builder);
    return root;
}

}  // namespace aclbench
