#pragma once

#include <string>
#include <vector>

namespace aclbench {

/// Writes the records of several runs into the folder's results.jsonl as one run, which is an interrupted one if
/// anything is missing from it. Throws InputError before writing for a repeated or foreign shard, a changed kernel,
/// a record that two runs hold and, unless `partial`, a missing or interrupted shard.
void merge_runs(const std::vector<std::string>& runs, const std::string& folder, bool partial);

}  // namespace aclbench
