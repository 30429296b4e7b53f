#pragma once

#include "graph/graph.h"
#include "import/reader/file.h"

namespace aclbench {

// `model_path` is the file that holds or names the tensor. These throw Refusal.

/// Whether its data lies in an external file that does not exist.
bool is_absent(const FileTensor& tensor, const std::string& model_path);

/// Checks at once that the data is there and has the right size, and gives the function that reads it. That throws
/// InputError.
std::function<Items()> loader_of(const std::shared_ptr<const FileTensor>& tensor, const std::string& model_path);

}  // namespace aclbench
