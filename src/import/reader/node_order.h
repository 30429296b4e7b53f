#pragma once

#include "import/reader/file.h"

namespace aclbench {

/// A node's own name, or else that of its first output.
std::string label_of(const FileNode& node);

/// Each node after those whose outputs it reads, and otherwise in the order of the file. Throws Refusal for a cycle,
/// and for a tensor that two nodes make.
std::vector<const FileNode*> nodes_in_order(const FileGraph& graph);

/// Throws Refusal for a walk that has met too many nodes, or is inside too many functions and branches.
void require_within_limits(size_t nodes, int depth);
/// The same for a whole file, ahead of the walk. A few functions that call each other twice are billions of nodes.
void require_within_limits(const OnnxFile& file);

}  // namespace aclbench
