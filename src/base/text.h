#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace aclbench {

std::string lowercase(std::string_view text);

/// In lower case and without `_`, `-` and spaces, so that `LeakyRelu` equals `leaky_relu`.
std::string bare_word(std::string_view word);

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");
std::string join(const std::vector<int64_t>& numbers, std::string_view separator = ", ");

/// "did you mean 'x'?" for a near miss, otherwise "expected one of: a, b".
std::string suggestion(std::string_view typed, const std::vector<std::string>& known);

/// One word for a POSIX shell, quoted only where it must be.
std::string shell_quote(std::string_view word);

/// "3.5 MiB".
std::string format_bytes(double bytes);

/// "12.3 us".
std::string format_duration(double nanoseconds);

/// "1 element", "2 elements".
std::string plural(int64_t count, std::string_view noun);

}  // namespace aclbench
