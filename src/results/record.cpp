#include "results/record.h"

namespace aclbench {

bool RunRecord::has_setting(std::string_view flag) const {
    const Value* value = settings.find(flag);
    return value != nullptr && *value == Value(true);
}

std::optional<double> RunRecord::threshold() const {
    const Value* value = settings.find("threshold");
    const bool is_number = value != nullptr && (value->is(Value::Kind::real) || value->is(Value::Kind::integer));
    return is_number ? std::optional(value->real()) : std::nullopt;
}

}  // namespace aclbench
