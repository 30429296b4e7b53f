#pragma once

#include <dlfcn.h>

#include "base/status.h"

namespace aclbench::cuda {

/// A function of a library that was loaded with `dlopen`. All of CUDA's return 0 or an error's number.
template <class... Parameters>
class Function {
public:
    /// A library that is too old to have it is refused only when the function is called.
    Function(void* library, const char* name)
        : name_(name), address_(reinterpret_cast<int (*)(Parameters...)>(dlsym(library, name))) {}

    bool exists() const { return address_ != nullptr; }
    int operator()(Parameters... arguments) const {
        require(exists(), "the installed CUDA is too old: it lacks {}", name_);
        return address_(arguments...);
    }
    /// For a destructor, which has nobody to report to.
    void call_quietly(Parameters... arguments) const noexcept {
        if (exists()) {
            address_(arguments...);
        }
    }

private:
    const char* name_;
    int (*address_)(Parameters...);
};

}  // namespace aclbench::cuda
