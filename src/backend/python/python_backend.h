#pragma once

#include <memory>
#include <string>

#include "op/catalogue.h"

namespace aclbench {

/// The backend that runs the built-in operators in PyTorch. It is a Python file like any other.
constexpr std::string_view torch_backend_name = "torch";

/// The file that a Python backend's BackendSpec::source names.
std::string python_backend_file(const std::string& source);

/// The kernels of a Python file, or another harness's solution. `device` is the suffix of `--backend`. Only a worker
/// that is a Python interpreter can load them. Throws as `load_backend` does.
std::unique_ptr<Backend> load_python_backend(const std::string& source, const std::string& device,
                                             const Catalogue& catalogue);

/// Whether its kernels run in Triton's interpreter, which simulates a device.
bool is_interpreted(const Backend& backend);

}  // namespace aclbench
