#include "import/imported_sweep.h"

#include <algorithm>

#include "base/text.h"
#include "base/visible_text.h"
#include "op/user_operator.h"
#include "sweep/resolve.h"
#include "yaml/text_file.h"

namespace aclbench {
namespace {

/// A model's names may hold any bytes, and must stay on one line of a Unicode file.
std::string printable(std::string text) {
    const bool unicode = is_utf8(text);
    std::replace_if(
        text.begin(), text.end(), [&](unsigned char byte) { return byte < ' ' || (byte > '~' && !unicode); }, '?');
    return text;
}

int64_t total_of(const std::map<std::string, int64_t>& kinds) {
    int64_t total = 0;
    for (const auto& [kind, count] : kinds) {
        total += count;
    }
    return total;
}

/// "53 Conv, 1 Gemm".
std::string tally_of(const std::map<std::string, int64_t>& kinds) {
    std::vector<std::pair<std::string, int64_t>> sorted(kinds.begin(), kinds.end());
    std::stable_sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
    std::vector<std::string> parts;
    parts.reserve(sorted.size());
    for (const auto& [kind, count] : sorted) {
        parts.push_back(fmt::format("{} {}", count, kind));
    }
    return join(parts);
}

}  // namespace

void ImportedSweep::add(const std::string& kind, const std::string& name, const std::vector<Value>& cases,
                        int64_t count) {
    std::vector<Case> resolved;
    for (const Value& keys : cases) {
        try {
            require(resolved.emplace_back(resolve_case(keys, catalogue_, 0)).validity);
        } catch (const InputError& error) {
            const std::string message = error.what();
            throw Refusal(message.starts_with("case:") ? message.substr(message.find(' ') + 1) : message);
        }
    }
    for (const Case& made : resolved) {
        const auto [known, is_new] = position_of_id_.emplace(made.id, cases_.size());
        if (is_new) {
            Value& entry = cases_.emplace_back(with_operator_file(made.mapping, true));
            if (!name.empty()) {
                entry.entries().emplace(entry.entries().begin(), "name", printable(name));
            }
            entry.set("count", 0);
        }
        Value& total = *cases_[known->second].find("count");
        total = total.integer() + count;
    }
    ++imported_[kind];
}

void ImportedSweep::leave_out(const std::string& kind, const std::string& reason) {
    ++left_out_[reason][kind];
}

void ImportedSweep::remark(const std::string& text) {
    if (std::find(remarks_.begin(), remarks_.end(), text) == remarks_.end()) {
        remarks_.push_back(text);
    }
}

std::vector<std::string> ImportedSweep::summary(const std::string& source) const {
    int64_t layers = total_of(imported_);
    std::vector<std::string> lines{""};
    for (const auto& [reason, kinds] : left_out_) {
        layers += total_of(kinds);
        lines.push_back(fmt::format("Left out, as {}: {}", reason, tally_of(kinds)));
    }
    lines[0] = fmt::format("{}: {} of {} became {}{}{}", source, total_of(imported_), plural(layers, noun_),
                           plural(std::ssize(cases_), "case"), empty() ? "" : ": ", tally_of(imported_));
    lines.insert(lines.end(), remarks_.begin(), remarks_.end());
    // They become comments, where a line separator of Unicode cannot be quoted.
    std::ranges::transform(lines, lines.begin(), [](const std::string& line) { return visible_text(printable(line)); });
    return lines;
}

std::string ImportedSweep::to_yaml(const std::string& source) const {
    std::string text = "# " + join(summary(source), "\n# ") + "\nversion: 1\nsweeps:\n";
    for (Value entry : cases_) {
        if (entry.at("count").integer() == 1) {
            entry.erase("count");
        }
        text += "  - " + entry.to_yaml() + "\n";
    }
    return text;
}

}  // namespace aclbench
