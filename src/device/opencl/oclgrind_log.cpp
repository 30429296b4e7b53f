#include "device/opencl/oclgrind_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/text.h"
#include "device/accelerator/source_place.h"

namespace aclbench {
namespace {

/// One message of the log: a headline, then indented lines.
struct LogMessage {
    std::string headline;
    std::string kernel;
    std::string entity;
    std::vector<SourcePlace> places;
    /// Oclgrind stores a vector that was put together from scalars lane by lane, after a blank one of its own making.
    bool stores_blank_vector = false;
};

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
