#pragma once

#include "import/imported_sweep.h"

namespace aclbench {

/// The workloads of FlashInfer-Bench or SOL-ExecBench, one JSON object to a line. An empty `definition` is looked for
/// where those projects keep it. Tensors in safetensors files are written as .npy files to a folder `NAME-data` in the
/// working folder. Throws InputError.
ImportedSweep import_workloads(const std::string& path, const std::string& definition, const Catalogue& catalogue);

}  // namespace aclbench
