#include "device/cuda/driver.h"

#include <cstdlib>

namespace aclbench::cuda {
namespace {

std::string error_words(const Driver& loaded, int code) {
    const char* name = nullptr;
    const char* text = nullptr;
    if (loaded.error_name(code, &name) != success || loaded.error_text(code, &text) != success) {
        return fmt::format("CUDA error {}", code);
    }
    return fmt::format("{} ({})", name, text);
}

Driver load_driver() {
    void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        throw Refusal(
            fmt::format("the CUDA driver cannot be loaded ({}); CUDA needs an NVIDIA GPU and its driver", dlerror()));
    }
    const Driver loaded{library};
    const int code = loaded.init(0);
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    require(code != no_device, "the CUDA driver finds no device{}",
            visible != nullptr ? fmt::format(" under CUDA_VISIBLE_DEVICES='{}'", visible) : "");
    require(code == success, "the CUDA driver does not start: {}", error_words(loaded, code));
    return loaded;
}

}  // namespace

const Driver& driver() {
    static const Driver loaded = load_driver();
    return loaded;
}

std::string describe_error(int code) {
    return error_words(driver(), code);
}

void check(int code, std::string_view action) {
    if (code == success) {
        return;
    }
    const std::string message = fmt::format("{} failed with {}", action, describe_error(code));
    if (code == out_of_memory) {
        throw OutOfMemory(message);
    }
    throw std::runtime_error(message);
}

int driver_version() {
    int version = 0;
    check(driver().version(&version), "asking for the driver's version");
    return version;
}

Context::Context(int device) {
    const int code = driver().retain_primary_context(&handle, device);
    require(code == success, "the CUDA driver cannot create a context: {}", describe_error(code));
    check(driver().set_context(handle), "entering the context");
    check(driver().create_stream(&stream, 0), "creating a stream");
}

}  // namespace aclbench::cuda
