#include "device/accelerator/source_place.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace aclbench {
namespace {

/// `current` is the name that the text has before any `#line`.
std::string find_source_line(std::istream&& text, std::string current, const SourcePlace& place) {
    long number = 1;
    for (std::string line; std::getline(text, line); ++number) {
        if (line.starts_with("#line ")) {
            number = std::clamp<long>(std::strtol(line.c_str() + 6, nullptr, 10), 0, INT_MAX) - 1;
            if (const size_t quote = line.find('"'); quote != std::string::npos) {
                current = line.substr(quote + 1, line.rfind('"') - quote - 1);
            }
        } else if (number == place.line &&
                   std::filesystem::path(current).filename() == std::filesystem::path(place.file).filename()) {
            return std::string(without_indent(line.substr(0, line.find('\r'))));
        }
    }
    return {};
}

}  // namespace

std::string_view without_indent(std::string_view text) {
    return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

std::string quote_place(const SourcePlace& place, const std::vector<ProgramSource>& programs) {
    std::string code;
    for (auto program = programs.rbegin(); program != programs.rend() && code.empty(); ++program) {
        code = find_source_line(std::istringstream(program->text), program->name, place);
    }
    if (code.empty()) {  // An included file.
        code = find_source_line(std::ifstream(place.file), place.file, place);
    }
    return fmt::format("{}:{}{}", place.file, place.line, code.empty() ? "" : " `" + code + "`");
}

}  // namespace aclbench
