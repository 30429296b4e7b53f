#include "device/opencl/hopper_ptx.h"

#include <cctype>

namespace aclbench {
namespace {

constexpr std::string_view opening = "/*sm_90a ";
constexpr std::string_view closing = " sm_90a*/";

}  // namespace

bool has_hopper_lines(std::string_view text) {
    return text.find(opening) != std::string_view::npos;
}

std::optional<std::string> with_hopper_lines(std::string ptx) {
    constexpr std::string_view target = ".target sm_90";
    const size_t found = ptx.find(target);
    if (found == std::string::npos || std::isalnum(static_cast<unsigned char>(ptx[found + target.size()])) != 0) {
        return std::nullopt;
    }
    ptx.insert(found + target.size(), "a");
    for (size_t at = ptx.find(opening); at != std::string::npos; at = ptx.find(opening, at + 1)) {
        const size_t end = ptx.find(closing, at);
        const size_t body = ptx.find("\n{", ptx.rfind(".entry", at));
        if (end == std::string::npos || body > at) {
            return std::nullopt;
        }
        // The comment stays, so that the result still has_hopper_lines.
        const std::string line = "\n" + ptx.substr(at + opening.size(), end - at - opening.size()) + "\n";
        ptx.insert(line.starts_with("\n.maxnreg") ? body : at, line);
        at += line.size();
    }
    return ptx;
}

}  // namespace aclbench
