#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "results/record.h"

namespace aclbench {

/// Gathers records by case for a table, and gives up once there are too many cases for one.
class CaseRows {
public:
    struct Entry {
        size_t target = 0;
        CaseRecord record;
    };
    using Row = std::vector<Entry>;

    explicit CaseRows(size_t most_rows) : most_rows_(most_rows) {}

    void add(const CaseRecord& record, size_t target);

    /// There are no rows then.
    bool overflowed() const { return overflowed_; }
    const std::vector<Row>& rows() const { return rows_; }
    /// For each row, the shortest text that tells it from the others: its name, its title, then the keys that differ.
    std::vector<std::string> labels() const;

private:
    size_t most_rows_;
    bool overflowed_ = false;
    std::vector<Row> rows_;
    std::unordered_map<std::string, size_t> row_of_id_;
};

}  // namespace aclbench
