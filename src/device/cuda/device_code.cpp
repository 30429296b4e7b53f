#include "device/cuda/device_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace aclbench::cuda {
namespace {

/// Host headers that get stand-ins. The prelude supplies the parts of them that kernels use.
constexpr const char* host_headers =
    "assert.h ctype.h errno.h fcntl.h float.h getopt.h inttypes.h limits.h malloc.h math.h memory.h omp.h pthread.h "
    "stdarg.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h time.h unistd.h "
    "atomic cassert cctype cfloat chrono cinttypes climits cmath cstdarg cstddef cstdint cstdio cstdlib cstring ctime "
    "exception filesystem fstream functional iomanip iostream iterator list map memory mutex numeric optional ostream "
    "random set sstream stdexcept string string_view thread unordered_map unordered_set vector "
    "cublas_v2.h cublasLt.h cuda.h cuda_profiler_api.h cudnn.h curand.h";

constexpr const char* algorithm_header = R"(#pragma once
namespace std {
template <class _Value> constexpr const _Value& min(const _Value& a, const _Value& b) { return b < a ? b : a; }
template <class _Value> constexpr const _Value& max(const _Value& a, const _Value& b) { return a < b ? b : a; }
template <class _Value> constexpr const _Value& clamp(const _Value& x, const _Value& low, const _Value& high) { return min(max(x, low), high); }
})";

bool is_name_letter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// One past the comment, literal or directive that starts at `at`, or else `at`.
size_t end_of_non_code(const std::string& text, size_t at) {
    const auto after = [&](std::string_view closer, size_t from) {
        return std::min(text.find(closer, from), text.size() - closer.size()) + closer.size();
    };
    if (text.compare(at, 2, "/*") == 0) {
        return after("*/", at + 2);
    }
    if (text.compare(at, 3, "R\"(") == 0) {
        return after(")\"", at + 3);
    }
    // An apostrophe after a digit separates digits.
    const bool is_literal = text[at] == '"' || (text[at] == '\'' && (at == 0 || !is_name_letter(text[at - 1])));
    if (!is_literal && text[at] != '#' && text.compare(at, 2, "//") != 0) {
        return at;
    }
    size_t end = at + 1;
    while (end < text.size() && text[end] != '\n' && !(is_literal && text[end] == text[at])) {
        end += text.compare(end, 3, "\\\r\n") == 0 ? 3 : text[end] == '\\' ? 2 : 1;
    }
    return std::min(end + (is_literal ? 1 : 0), text.size());
}

/// The text with blanks for its comments and directives, and quotes for its literals.
std::string bare_code(const std::string& text) {
    std::string code = text;
    for (size_t at = 0; at < text.size();) {
        const size_t end = end_of_non_code(text, at);
        std::fill_n(&code[at], end - at, text[at] == '#' || text[at] == '/' ? ' ' : '"');
        at = std::max(end, at + 1);
    }
    return code;
}

struct Declaration {
    size_t begin;
    size_t end;
};

/// The declarations at the top level, within namespaces and within `extern "C"` blocks.
std::vector<Declaration> declarations_in(const std::string& code) {
    std::vector<Declaration> found;
    int depth = 0;
    for (size_t begin = code.find_first_not_of(" \t\r\n"), at = begin; at < code.size(); ++at) {
        const std::string_view head = std::string_view(code).substr(begin, at - begin);
        const bool opens_scope = depth == 0 && code[at] == '{' &&
                                 (head.starts_with("namespace") || head.starts_with("inline namespace") ||
                                  (head.starts_with("extern") && head[head.find_last_not_of(" \t\r\n")] == '"'));
        const bool closes_scope = depth == 0 && code[at] == '}';
        if (!opens_scope && !closes_scope) {
            depth += code[at] == '{' || code[at] == '(' ? 1 : code[at] == '}' || code[at] == ')' ? -1 : 0;
            if (depth != 0 || (code[at] != ';' && code[at] != '}')) {
                continue;
            }
            found.push_back({begin, at + 1});
        }
        begin = std::min(code.find_first_not_of(" \t\r\n", at + 1), code.size());
        at = begin - 1;
    }
    return found;
}

/// Where the line lies that an error such as "kernel.cu(12): error: ..." is about. Empty if that is not in the text.
Declaration line_of_error(const std::string& text, const std::string& error) {
    const size_t close = std::min(error.find("): error"), error.size());
    const size_t open = error.rfind('(', close);
    size_t at =
        close < error.size() ? text.find(fmt::format("#line 1 \"{}\"\n", error.substr(0, open))) : std::string::npos;
    for (long line = at == std::string::npos ? 0 : std::strtol(&error[open + 1], nullptr, 10);
         line > 0 && at < text.size(); --line) {
        at = std::min(text.find('\n', at), text.size()) + 1;
    }
    return at < text.size() ? Declaration{at, text.find('\n', at)} : Declaration{0, 0};
}

bool is_device_code(std::string_view code) {
    return std::ranges::any_of(
        std::initializer_list<const char*>{"__global__", "__device__", "__constant__", "__shared__"},
        [&](const char* mark) { return code.find(mark) != std::string_view::npos; });
}

}  // namespace

std::map<std::string, std::string> stand_in_headers(const std::string& text) {
    std::map<std::string, std::string> headers{{"algorithm", algorithm_header}};
    std::istringstream names(host_headers);
    for (std::string name; names >> name;) {
        headers[name] = "";
    }
    for (const char* name : {"array", "limits", "tuple", "type_traits", "utility"}) {
        headers[name] = fmt::format("#include <cuda/std/{}>\nnamespace std {{ using namespace cuda::std; }}\n", name);
    }
    for (const char* library : {"<sys/", "<torch/", "<ATen/", "<c10/", "<pybind11/"}) {
        for (size_t at = text.find(library); at != std::string::npos; at = text.find(library, at + 1)) {
            headers[text.substr(at + 1, text.find_first_of(">\n", at) - at - 1)] = "";
        }
    }
    return headers;
}

std::vector<std::string> drop_failed_host_code(std::string& text, const std::string& log) {
    const std::string code = bare_code(text);
    std::vector<Declaration> left = declarations_in(code);
    std::vector<std::string> errors;
    std::istringstream lines(log);
    for (std::string error; std::getline(lines, error);) {
        const Declaration line = line_of_error(text, error);
        const auto dropped = std::erase_if(left, [&](const Declaration& declaration) {
            if (declaration.end <= line.begin || declaration.begin >= line.end ||
                is_device_code(std::string_view(code).substr(declaration.begin, declaration.end - declaration.begin))) {
                return false;
            }
            for (size_t at = declaration.begin; at < declaration.end; ++at) {
                text[at] = code[at] == ' ' || text[at] == '\n' ? text[at] : ' ';
            }
            return true;
        });
        errors.insert(errors.end(), dropped > 0 ? 1 : 0, error);
    }
    return errors;
}

std::vector<std::string> kernel_names(const std::string& text) {
    const std::string code = bare_code(text);
    std::vector<std::string> names;
    for (size_t at = code.find("__global__"); at != std::string::npos; at = code.find("__global__", at + 1)) {
        // Attributes such as __launch_bounds__ have parentheses too.
        for (size_t open = code.find('(', at); open != std::string::npos; open = code.find('(', open + 1)) {
            const size_t end = code.find_last_not_of(" \t\r\n", open - 1) + 1;
            size_t begin = end;
            while (begin > at && is_name_letter(code[begin - 1])) {
                --begin;
            }
            if (begin < end && code.compare(begin, 2, "__") != 0) {
                names.push_back(code.substr(begin, end - begin));
                break;
            }
        }
    }
    return names;
}

}  // namespace aclbench::cuda
