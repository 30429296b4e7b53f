#include "device/opencl/oclgrind_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "base/text.h"

namespace aclbench {
namespace {

struct SourcePlace {
    std::string file;
    long line = 0;

    bool operator<(const SourcePlace& other) const { return std::tie(file, line) < std::tie(other.file, other.line); }
};

/// One message of the log: a headline, then indented lines.
struct LogMessage {
    std::string headline;
    std::string kernel;
    std::string entity;
    std::vector<SourcePlace> places;
    /// Oclgrind stores a vector that was put together from scalars lane by lane, after a blank one of its own making.
    bool stores_blank_vector = false;
};

std::string_view without_indent(std::string_view text) {
    return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

/// `current` is the name that the text has before any `#line`.
std::string find_source_line(std::istream&& text, std::string current, const SourcePlace& place) {
    long number = 1;
    for (std::string line; std::getline(text, line); ++number) {
        if (line.starts_with("#line ")) {
            number = std::strtol(line.c_str() + 6, nullptr, 10) - 1;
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

DeviceFinding::Kind kind_of_headline(const std::string& headline) {
    const auto says = [lower = lowercase(headline)](const char* words) {
        return lower.find(words) != std::string::npos;
    };
    if (says("invalid read of") || says("invalid write of") || says("exceeds static array size")) {
        return DeviceFinding::Kind::out_of_bounds;
    }
    if (says("data race") || says("divergence")) {
        return DeviceFinding::Kind::race;
    }
    return says("uninitialized") ? DeviceFinding::Kind::uninitialised : DeviceFinding::Kind::other;
}

void read_detail(std::string_view line, LogMessage& message) {
    if (line.starts_with("Kernel: ")) {
        message.kernel = line.substr(8);
    } else if (line.starts_with("store <")) {
        message.stores_blank_vector =
            line.find("> undef,") != std::string::npos || line.find("> poison,") != std::string::npos;
    } else if (const size_t start = line.find("Global("); start != std::string::npos && message.entity.empty()) {
        message.entity = line.substr(start + 6, line.find(')', start) - start - 5);
    } else if (const size_t of = line.find(" of "); line.starts_with("At line ") && of != std::string::npos) {
        message.places.push_back(
            {std::string(line.substr(of + 4, line.size() - of - 5)), std::strtol(line.data() + 8, nullptr, 10)});
    }
}

}  // namespace

std::vector<DeviceFinding> parse_oclgrind_log(std::istream& log, const std::vector<ProgramSource>& programs) {
    std::vector<DeviceFinding> findings;
    std::set<std::pair<DeviceFinding::Kind, std::vector<SourcePlace>>> seen;
    LogMessage message;
    const auto conclude = [&] {
        const DeviceFinding::Kind kind = message.headline.find("OCLGRIND FATAL ERROR") != std::string::npos
                                             ? DeviceFinding::Kind::simulator_failure
                                             : kind_of_headline(message.headline);
        if (message.headline.empty() || (kind == DeviceFinding::Kind::uninitialised && message.stores_blank_vector) ||
            !seen.emplace(kind, message.places).second) {
            return;
        }
        // The simulator's addresses mean nothing to a reader.
        std::string text = message.headline.substr(0, message.headline.find(" address 0x"));
        text += message.kernel.empty() ? "" : " in kernel " + message.kernel;
        text += message.entity.empty() ? "" : ", work-item " + message.entity;
        for (const SourcePlace& place : message.places) {
            text += (&place == message.places.data() ? ", at " : " and ") + quote_place(place, programs);
        }
        findings.push_back({kind, text});
    };
    for (std::string line; std::getline(log, line);) {
        if (line.starts_with('\t')) {
            read_detail(without_indent(line), message);
        } else if (!line.empty()) {
            conclude();
            message = {line, {}, {}, {}};
        }
    }
    conclude();
    return findings;
}

}  // namespace aclbench
