#include "backend/plugin/loaded_libraries.h"

#include <link.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

namespace aclbench {
namespace {

std::vector<dl_phdr_info> library_headers() {
    std::vector<dl_phdr_info> libraries;
    dl_iterate_phdr(
        [](dl_phdr_info* library, size_t /*size*/, void* list) {
            static_cast<std::vector<dl_phdr_info>*>(list)->push_back(
                {library->dlpi_addr, library->dlpi_name, library->dlpi_phdr, library->dlpi_phnum, 0, 0, 0, nullptr});
            return 0;
        },
        &libraries);
    return libraries;
}

/// Names of symbols and string literals both lie in the segments that are only read.
bool holds_name(const dl_phdr_info& library, const char* name) {
    return std::ranges::any_of(std::span(library.dlpi_phdr, library.dlpi_phnum), [&](const auto& segment) {
        return segment.p_type == PT_LOAD && (segment.p_flags & (PF_R | PF_W)) == PF_R &&
               memmem(std::bit_cast<const void*>(static_cast<uintptr_t>(library.dlpi_addr + segment.p_vaddr)),
                      segment.p_filesz, name, std::strlen(name) + 1) != nullptr;
    });
}

}  // namespace

std::vector<std::string> loaded_libraries() {
    std::vector<std::string> paths;
    for (const dl_phdr_info& library : library_headers()) {
        paths.emplace_back(library.dlpi_name);
    }
    return paths;
}

bool later_library_may_call(const char* function, const std::vector<std::string>& earlier) {
    return std::ranges::any_of(library_headers(), [&](const dl_phdr_info& library) {
        // The loader has the names of all OpenCL's functions because it defines them.
        return std::ranges::count(earlier, std::string(library.dlpi_name)) == 0 &&
               std::strstr(library.dlpi_name, "/libOpenCL.so") == nullptr && holds_name(library, function);
    });
}

}  // namespace aclbench
