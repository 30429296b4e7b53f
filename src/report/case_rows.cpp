#include "report/case_rows.h"

#include <algorithm>

#include "report/wording.h"

namespace aclbench {
namespace {

std::string distinguishing_keys(const CaseRecord& record, const std::vector<const CaseRecord*>& alike) {
    Value keys = Value::mapping();
    for (const Value::Entry& entry : record.mapping.entries()) {
        const auto differs = [&entry](const CaseRecord* other) {
            const Value* value = other->mapping.find(entry.first);
            return value == nullptr || !(*value == entry.second);
        };
        if (std::any_of(alike.begin(), alike.end(), differs)) {
            keys.set(entry.first, entry.second);
        }
    }
    return keys.entries().empty() ? "" : " " + keys.to_yaml();
}

}  // namespace

void CaseRows::add(const CaseRecord& record, size_t target) {
    if (overflowed_) {
        return;
    }
    const size_t row = row_of_id_.try_emplace(record.id, rows_.size()).first->second;
    if (row == most_rows_) {
        overflowed_ = true;
        rows_.clear();
        return;
    }
    rows_.resize(std::max(rows_.size(), row + 1));
    rows_[row].push_back({target, record});
}

std::vector<std::string> CaseRows::labels() const {
    std::unordered_map<std::string, int> uses_of_name;
    std::unordered_map<std::string, std::vector<const CaseRecord*>> with_label;
    for (const Row& row : rows_) {
        ++uses_of_name[row[0].record.name];
        with_label[case_label(row[0].record)].push_back(&row[0].record);
    }
    std::vector<std::string> labels;
    for (const Row& row : rows_) {
        const CaseRecord& record = row[0].record;
        const std::string label = case_label(record);
        const bool name_tells = rows_.size() > 1 && !record.name.empty() && uses_of_name[record.name] == 1;
        labels.push_back(name_tells ? record.name : label + distinguishing_keys(record, with_label[label]));
    }
    return labels;
}

}  // namespace aclbench
