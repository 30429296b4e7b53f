#include "device/cuda/sanitizer_log.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <set>

#include "base/text.h"
#include "device/accelerator/source_place.h"

namespace aclbench::cuda {
namespace {

/// One message of the log: a headline, then indented lines.
struct Report {
    std::string headline = {};
    std::string kernel = {};
    std::string thread = {};
    /// Such as "3 bytes after the nearest allocation".
    std::string distance = {};
    std::vector<SourcePlace> places = {};
};

/// Nothing for a line that reports no fault of a kernel's, such as a summary or a failed call into the driver.
std::optional<DeviceFinding::Kind> kind_of_report(const std::string& headline) {
    using Kind = DeviceFinding::Kind;
    const auto says = [lower = lowercase(headline)](const char* words) {
        return lower.find(words) != std::string::npos;
    };
    if (says("race reported") || says("hazard detected") || says("barrier error")) {
        return Kind::race;
    }
    if (says("invalid __") || says("out-of-range") || says("misaligned") || says("out of bounds")) {
        return Kind::out_of_bounds;
    }
    if (says("uninitialized __")) {
        return Kind::uninitialised;
    }
    if (says("internal sanitizer error") || says("not supported") || says("failed to initialize")) {
        return Kind::simulator_failure;
    }
    return says("illegal instruction") || says("stack overflow") || says("malloc/free error")
               ? std::optional(Kind::other)
               : std::nullopt;
}

/// Reads "kernel(float *)+0x70 in file.cu:12", or the older "0x70 in file.cu:12:kernel(float *)".
void read_location(std::string_view text, Report& report) {
    const size_t in = text.rfind(" in ");
    std::string_view function = text.substr(0, text.find("+0x"));
    std::string_view place = in == std::string_view::npos ? "" : text.substr(in + 4);
    size_t colon = place.find(':');
    while (colon != std::string_view::npos && place.find_first_of("0123456789", colon) != colon + 1) {
        colon = place.find(':', colon + 1);
    }
    if (text.starts_with("0x")) {
        function = colon == std::string_view::npos ? place : place.substr(place.find(':', colon + 1) + 1);
    }
    if (colon != std::string_view::npos) {
        report.places.push_back({std::string(place.substr(0, colon)), std::strtol(&place[colon + 1], nullptr, 10)});
    }
    if (report.kernel.empty()) {
        function.remove_prefix(function.starts_with("void ") ? 5 : 0);
        report.kernel = function.substr(0, function.find_first_of("(<"));
    }
}

void read_report_detail(std::string_view line, Report& report) {
    const size_t access = line.find(" access at ");
    if (line.starts_with("at ")) {
        read_location(line.substr(3), report);
    } else if (line.starts_with("by thread ")) {
        report.thread = line.substr(3);
    } else if (line.starts_with("and is ")) {
        report.distance = line.substr(7, line.find(" at 0x") - 7);
    } else if (line.ends_with("is misaligned")) {
        report.distance = "misaligned";
    } else if (line.starts_with("and ") && access != std::string_view::npos && report.headline.ends_with("access")) {
        report.headline += lowercase(fmt::format(" and a {} access in shared memory", line.substr(4, access - 4)));
        read_location(line.substr(access + 11), report);
    }
}

Report read_headline(std::string_view line) {
    Report report{std::string(line.substr(0, line.find_last_not_of(". ") + 1))};
    constexpr std::string_view race = "Race reported between ";
    if (const size_t start = line.find(race), access = line.find(" access at ");
        start < access && access != std::string_view::npos) {
        const std::string_view kind = line.substr(start + race.size(), access - start - race.size());
        report.headline = fmt::format("{}a {} access", race, lowercase(kind));
        read_location(line.substr(access + 11), report);
    }
    return report;
}

}  // namespace

std::vector<DeviceFinding> parse_sanitizer_log(std::istream& log) {
    std::vector<DeviceFinding> findings;
    std::set<std::pair<DeviceFinding::Kind, std::vector<SourcePlace>>> seen;
    Report report;
    const auto conclude = [&] {
        const std::optional<DeviceFinding::Kind> kind = kind_of_report(report.headline);
        if (!kind || report.headline.starts_with("Program hit") || !seen.emplace(*kind, report.places).second) {
            return;
        }
        std::string text = report.headline;
        text += report.distance.empty() ? "" : fmt::format(" ({})", report.distance);
        text += report.kernel.empty() ? "" : " in kernel " + report.kernel;
        text += report.thread.empty() ? "" : ", " + report.thread;
        for (const SourcePlace& place : report.places) {
            text += (&place == report.places.data() ? ", at " : " and ") + quote_place(place, {});
        }
        findings.push_back({*kind, text});
    };
    constexpr std::string_view prefix = "========= ";
    for (std::string line; std::getline(log, line);) {
        const std::string_view text = line.starts_with(prefix) ? std::string_view(line).substr(prefix.size()) : "";
        if (text.starts_with(' ')) {
            read_report_detail(without_indent(text), report);
        } else if (!text.empty()) {
            conclude();
            report = read_headline(text);
        }
    }
    conclude();
    return findings;
}

}  // namespace aclbench::cuda
