#include "report/compare/compared_run.h"

#include <algorithm>
#include <filesystem>

#include "base/hash.h"
#include "base/status.h"
#include "base/text.h"
#include "results/record_format.h"

namespace aclbench {
namespace {

/// Both a folder's name and a device's may hold an @, so the path is the longest part that exists.
std::string path_before_column(const std::string& argument) {
    std::error_code ignored;
    for (size_t end = argument.size(); end != std::string::npos && end > 0; end = argument.rfind('@', end - 1)) {
        if (std::filesystem::exists(argument.substr(0, end), ignored)) {
            return argument.substr(0, end);
        }
    }
    return argument;
}

enum class ColumnMatch { none, loose, exact };

ColumnMatch match_column(const TargetRecord& target, const std::string& column) {
    const std::string backend = lowercase(target.backend);
    const std::string selector = lowercase(target.selector);
    if (column == backend || column == selector || column == backend + ':' + lowercase(target.device)) {
        return ColumnMatch::exact;
    }
    if (!column.starts_with(backend + ':')) {
        return selector.starts_with(column + ':') ? ColumnMatch::loose : ColumnMatch::none;
    }
    const std::string device = column.substr(backend.size() + 1);
    if (selector.ends_with(':' + device) || device == target.kind) {
        return ColumnMatch::exact;
    }
    // One digit is a device's number, never a part of its name.
    const bool in_name = device.size() > 1 && lowercase(target.device).find(device) != std::string::npos;
    return in_name ? ColumnMatch::loose : ColumnMatch::none;
}

}  // namespace

ComparedRun::ComparedRun(const std::string& argument)
    : argument_(argument),
      path_(path_before_column(argument)),
      column_(argument.substr(std::min(argument.size(), path_.size() + 1))),
      judged_(path_) {
    while (const std::optional<JudgedRecord> judged = judged_.next()) {
        const CaseRecord& record = judged->record;
        Entry& entry = entries_.emplace_back();
        entry.id = hash_bytes(record.id);
        entry.impl = hash_bytes(record.impl);
        entry.line_start = judged_.reader().line_start();
        entry.target = judged->target;
        entry.standing = judged->standing;
        entry.status = record.verdict.status;
        if (const std::optional<Accuracy>& accuracy = record.verdict.accuracy) {
            entry.max_abs = static_cast<float>(accuracy->max_abs);
            entry.max_ulp = static_cast<float>(accuracy->max_ulp);
            entry.bound_used = static_cast<float>(accuracy->bound_used);
            entry.liberties = static_cast<uint32_t>(hash_bytes(encode_liberties(record.verdict.liberties).to_yaml()));
        }
        // A node is timed too briefly for a verdict, so a model is judged by its whole inference.
        entry.is_node = record.nodes.has_value();
        if (record.time && entry.is_node) {
            entry.node_ns = static_cast<float>(record.time->median_ns);
        } else if (record.time) {
            entry.time = measurement_of(*record.time, run().cache);
        }
    }
    std::sort(entries_.begin(), entries_.end(), [](const Entry& a, const Entry& b) {
        return std::tie(a.id, a.line_start) < std::tie(b.id, b.line_start);
    });
}

void ComparedRun::keep_only(const std::string& column) {
    ColumnMatch best = ColumnMatch::loose;
    std::vector<size_t> matches;
    std::vector<std::string> choices;
    for (size_t index = 0; index < targets().size(); ++index) {
        const ColumnMatch match = match_column(targets()[index], lowercase(column));
        if (match > best) {
            best = match;
            matches.clear();
        }
        if (match == best) {
            matches.push_back(index);
        }
        choices.push_back(shell_quote(path_ + '@' + targets()[index].backend + ':' + targets()[index].device));
    }
    if (matches.size() != 1) {
        throw InputError(fmt::format("'{}' matches {} of the backends and devices in {}; choose one of:\n  {}", column,
                                     matches.empty() ? "none" : "several", path_, join(choices, "\n  ")));
    }
    kept_target_ = matches[0];
    std::erase_if(entries_, [&matches](const Entry& entry) { return entry.target != matches[0]; });
}

}  // namespace aclbench
