#include "base/console.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <string>

#include "base/visible_text.h"

namespace aclbench {
namespace {

/// It has no destructor, because the C library flushes its streams after destructors have run.
struct StandardStream {
    int descriptor;
    std::atomic<int> first_error = 0;
    /// The C library may split a character between two writes.
    std::array<char, 4> unfinished{};
    size_t unfinished_bytes = 0;

    void write(std::string_view text) {
        while (!text.empty() && first_error == 0) {
            const ssize_t written = ::write(descriptor, text.data(), text.size());
            first_error = written < 0 && errno != EINTR ? errno : 0;
            text.remove_prefix(std::max<ssize_t>(written, 0));
        }
    }
};

StandardStream standard_output{STDOUT_FILENO};
StandardStream standard_error{STDERR_FILENO};

ssize_t write_visibly(void* cookie, const char* bytes, size_t size) {
    StandardStream& stream = *static_cast<StandardStream*>(cookie);
    std::string text(stream.unfinished.data(), stream.unfinished_bytes);
    text.append(bytes, size);
    stream.unfinished_bytes = unfinished_character_bytes(text);
    const size_t whole = text.size() - stream.unfinished_bytes;
    text.copy(stream.unfinished.data(), stream.unfinished_bytes, whole);
    stream.write(visible_text({text.data(), whole}, Newlines::keep));
    return static_cast<ssize_t>(size);
}

std::FILE* open_visibly(StandardStream& stream, int buffering) {
    std::FILE* file = ::fopencookie(&stream, "w", {nullptr, write_visibly, nullptr, nullptr});
    std::setvbuf(file, nullptr, buffering, 0);
    return file;
}

}  // namespace

void protect_standard_streams() {
    for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (::fcntl(descriptor, F_GETFD) < 0) {
            ::open("/dev/null", O_RDWR);  // It gets the lowest free number, which is this one.
        }
    }
    std::signal(SIGPIPE, SIG_IGN);
    // The GNU C library's manual allows these two variables to be assigned.
    stdout = open_visibly(standard_output, ::isatty(STDOUT_FILENO) != 0 ? _IOLBF : _IOFBF);
    stderr = open_visibly(standard_error, _IONBF);
}

void print_with_terminal_codes(std::FILE* stream, std::string_view text) {
    std::fflush(stream);
    (stream == stdout ? standard_output : standard_error).write(text);
}

void print_message(std::string_view message) {
    std::string text = "aclbench: ";
    for (const char letter : message) {
        text.append(1, letter).append(letter == '\n' ? "  " : "");
    }
    text += '\n';
    std::fwrite(text.data(), 1, text.size(), stderr);
}

int standard_output_error() {
    return standard_output.first_error;
}

}  // namespace aclbench
