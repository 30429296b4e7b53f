#pragma once

#include <string>
#include <string_view>

#include "base/value.h"

namespace aclbench {

/// One line of JSON. Bytes that are not UTF-8 become U+FFFD, and non-finite numbers "inf", "-inf" and "nan".
std::string to_json(const Value& value);

/// Throws InputError for anything but one JSON value, nested at most 64 deep.
Value parse_json(std::string_view text);

}  // namespace aclbench
