#include "import/reader/file.h"

#include <dlfcn.h>

#include <filesystem>

#include "base/installation.h"
#include "base/status.h"

namespace aclbench {

const OnnxReader& onnx_reader() {
    const std::string module = module_folder() + "/onnx-reader.so";
    if (!std::filesystem::exists(module)) {
        throw InputError("this build cannot read ONNX: install libonnx-dev and libprotobuf-dev, then build again");
    }
    void* library = dlopen(module.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* entry = library != nullptr ? dlsym(library, "aclbench_onnx_reader") : nullptr;
    if (entry == nullptr) {
        throw InputError(fmt::format("the ONNX reader cannot be loaded: {}", dlerror()));
    }
    return *reinterpret_cast<decltype(&aclbench_onnx_reader)>(entry)();
}

}  // namespace aclbench
