#pragma once

#include "import/model_import.h"
#include "import/reader/file.h"

namespace aclbench {

using Symbols = std::map<std::string, int64_t>;

struct ModelInput {
    FileDeclaration declared;
    /// Empty if the model declares no shape and there is no file.
    std::optional<Dims> shape = {};
    /// Empty if it is seeded.
    std::string file = {};
};

struct ModelInputs {
    /// An input with an initializer is among them only if the user gives it a file.
    std::vector<ModelInput> inputs;
    Symbols symbols;
    /// A sentence for each symbol.
    std::vector<std::string> remarks;
};

/// Gives each input its file, and each open extent a value. Throws Refusal, or InputError for a file or an option.
ModelInputs bind_model_inputs(const FileGraph& graph, const ModelRequest& request);

/// Empty if an extent is neither a number nor one of `symbols`.
std::optional<Dims> declared_shape(const FileDeclaration& declared, const Symbols& symbols);

}  // namespace aclbench
