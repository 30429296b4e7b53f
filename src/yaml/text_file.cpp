#include "yaml/text_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "base/spelling.h"
#include "base/status.h"
#include "base/text.h"

namespace aclbench {

std::string read_text_file(const std::string& path) {
    constexpr size_t max_text_bytes = 16 << 20;
    std::ifstream file(path, std::ios::binary);
    std::string bytes;
    std::array<char, 1 << 16> block{};
    while (file.read(block.data(), block.size()).gcount() > 0) {
        bytes.append(block.data(), file.gcount());
        if (bytes.size() > max_text_bytes) {
            throw InputError(fmt::format("{}: the file is over the limit of {}", path, format_bytes(max_text_bytes)));
        }
    }
    if (!file.eof()) {
        const int error = errno;
        throw InputError(fmt::format("{}: cannot read it: {}{}", path, std::strerror(error),
                                     error == ENOENT ? advice_on_missing_file(path) : ""));
    }
    std::string text = with_plain_lines(to_utf8(bytes).value_or(bytes));
    if (const size_t zero = text.find('\0'); zero != std::string::npos) {
        throw InputError(fmt::format("{}:{}: this is not text, or its encoding is damaged; save the file as UTF-8",
                                     path, line_at(text, zero)));
    }
    return text;
}

std::string with_plain_lines(std::string_view text) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    std::string plain;
    plain.reserve(text.size());
    while (!text.empty()) {
        while (text.starts_with(byte_order_mark)) {
            text.remove_prefix(byte_order_mark.size());
        }
        const size_t end =
            std::ranges::find_if(text, [](char letter) { return letter == '\r' || letter == '\n'; }) - text.begin();
        plain += text.substr(0, end);
        text.remove_prefix(end);
        if (!text.empty()) {
            // A file that was converted to CRLF twice has CR CR LF.
            text.remove_prefix(text.starts_with("\r\r\n") ? 3 : text.starts_with("\r\n") ? 2 : 1);
            plain += '\n';
        }
    }
    return plain;
}

int line_at(std::string_view text, size_t position) {
    return 1 + static_cast<int>(std::ranges::count(text.substr(0, position), '\n'));
}

}  // namespace aclbench
