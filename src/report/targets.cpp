#include "report/targets.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <span>

namespace aclbench {
namespace {

std::string without_suffix_number(const std::string& text, std::string_view mark) {
    const size_t at = text.rfind(mark);
    const bool is_number = at != std::string::npos && at + mark.size() < text.size() &&
                           text.find_first_not_of("0123456789", at + mark.size()) == std::string::npos;
    return is_number ? text.substr(0, at) : text;
}

size_t distinct_count(const std::vector<std::string>& texts) {
    return std::set(texts.begin(), texts.end()).size();
}

/// For each path, the last of its parts that tells the paths apart, such as a file's or a build folder's name.
std::vector<std::string> distinguishing_parts(const std::vector<std::string>& paths) {
    for (std::vector<std::filesystem::path> rests(paths.begin(), paths.end());
         std::ranges::any_of(rests, &std::filesystem::path::has_relative_path);) {
        std::vector<std::string> parts;
        for (std::filesystem::path& rest : rests) {
            parts.push_back(rest.empty() ? "." : rest.filename());
            rest = rest.parent_path();
        }
        if (distinct_count(parts) == distinct_count(paths)) {
            return parts;
        }
    }
    return paths;
}

/// For each of several backends of one name, the words that tell it from the others. The first of several copies of one
/// file gets none.
std::vector<std::string> differences_between(const std::vector<const TargetRecord*>& namesakes) {
    std::vector<std::string> versions;
    std::vector<std::string> paths;
    for (const TargetRecord* target : namesakes) {
        versions.push_back(target->library_version);
        paths.push_back(std::filesystem::path(without_suffix_number(target->selector, ":")).lexically_normal());
    }
    if (distinct_count(versions) == namesakes.size() && std::ranges::count(versions, "") == 0) {
        return versions;
    }
    std::vector<std::string> words =
        distinct_count(paths) > 1 ? distinguishing_parts(paths) : std::vector<std::string>(paths.size());
    for (size_t index = 0; index < words.size(); ++index) {
        if (const auto copy = std::ranges::count(std::span(paths).first(index), paths[index]); copy > 0) {
            const bool is_baseline = namesakes[index]->role == TargetRecord::Role::baseline;
            words[index] += fmt::format("{}{}{}", words[index].empty() ? "" : ", ", is_baseline ? "baseline" : "copy",
                                        copy > 1 ? fmt::format(" {}", copy) : "");
        }
    }
    return words;
}

}  // namespace

Targets::Targets(const RunRecord& run) : targets_(run.targets) {
    std::map<std::string, std::vector<const TargetRecord*>> by_name;
    std::set<std::string> seen;
    for (const TargetRecord& target : targets_) {
        if (seen.insert(target.backend).second) {
            by_name[without_suffix_number(target.backend, " #")].push_back(&target);
        }
    }
    for (const auto& [name, namesakes] : by_name) {
        const std::vector<std::string> words = differences_between(namesakes);
        for (size_t index = 0; namesakes.size() > 1 && index < words.size(); ++index) {
            labels_[namesakes[index]->backend] =
                words[index].empty() ? name : fmt::format("{} ({})", name, words[index]);
        }
    }
}

std::string Targets::backend_label(const std::string& backend) const {
    const auto found = labels_.find(backend);
    return found == labels_.end() ? backend : found->second;
}

size_t Targets::index_of(const CaseRecord& record) {
    for (size_t index = 0; index < targets_.size(); ++index) {
        if (targets_[index].backend == record.backend && targets_[index].device == record.device) {
            return index;
        }
    }
    // A run that was resumed on another machine still answers for the backend that it named.
    const auto named = std::ranges::find(targets_, record.backend, &TargetRecord::backend);
    TargetRecord added{record.backend, record.device, "", "", ""};
    added.named_as = named != targets_.end() ? named->named_as : "";
    targets_.push_back(std::move(added));
    return targets_.size() - 1;
}

std::string Targets::label(size_t index) const {
    const TargetRecord& target = targets_[index];
    const auto same_backend = [&target](const TargetRecord& other) { return other.backend == target.backend; };
    const bool alone = std::count_if(targets_.begin(), targets_.end(), same_backend) == 1;
    return backend_label(target.backend) + (alone ? "" : " on " + target.device);
}

}  // namespace aclbench
