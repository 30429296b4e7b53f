#pragma once

#include <string>
#include <string_view>

#include "base/unicode.h"

namespace aclbench {

/// A text file of up to 16 MiB, in UTF-8 and with plain lines. Bytes of an 8-bit encoding stay as they are, since they
/// do no harm in a comment. Throws InputError.
std::string read_text_file(const std::string& path);

/// Ends each line with LF, whether it had LF, CR or CRLF. Drops the byte-order mark from the start of any line, because
/// files that were joined keep theirs.
std::string with_plain_lines(std::string_view text);

/// The line of a position, counted from 1.
int line_at(std::string_view text, size_t position);

}  // namespace aclbench
