#pragma once

#include <string>
#include <string_view>

#include "base/visible_text.h"

namespace aclbench {

// Names and messages come from users' files and kernels. Each of these keeps one plain text in its own medium.

/// For the middle of a line of GitHub's Markdown, or a table's cell.
std::string markdown_text(std::string_view text);
/// For an element or an attribute.
std::string xml_text(std::string_view text);
/// A whole field. What a spreadsheet would take for a formula gets an apostrophe before it.
std::string csv_text(std::string_view text);

}  // namespace aclbench
