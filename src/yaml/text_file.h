#pragma once

#include <string>
#include <string_view>

namespace aclbench {

/// The bytes of a text file of up to 16 MiB. Throws InputError.
std::string read_text_file(const std::string& path);

/// Whether a YAML document could hold these bytes.
bool is_utf8(std::string_view text);

}  // namespace aclbench
