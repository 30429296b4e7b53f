#pragma once

#include <span>
#include <vector>

#include "report/document.h"
#include "report/judged_run.h"

namespace aclbench {

/// A model's layers, its totals by operator and its transfers, with a column for each backend under test.
class ModelTables {
public:
    /// Passes over the records of a sweep.
    void add(const JudgedRecord& judged);
    void describe_layers(const Targets& targets, Document& document) const;
    void describe_first_wrong_nodes(Document& document) const;

    /// One backend under test with one model.
    struct Column {
        std::vector<JudgedRecord> nodes;
        /// Absent if the run was interrupted.
        std::optional<JudgedRecord> whole;

        size_t under_test() const;
        std::span<const Transfer> transfers() const;
        /// Of all the nodes and transfers.
        double total_ns() const;
    };

private:
    std::vector<Column> columns_;
};

}  // namespace aclbench
