#include "user/reference_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <memory>
#include <mutex>
#include <system_error>

#include "base/json.h"
#include "base/parallel.h"
#include "base/python.h"
#include "base/status.h"

namespace aclbench {
namespace {

ReferenceLimits reference_limits;

/// The process has ended, or has not answered in time.
struct ReferenceLost {
    bool hangs;
};

class ReferenceProcess {
public:
    ReferenceProcess(std::string folder, const std::string& path) : folder_(std::move(folder)) {
        constexpr int own_socket_fd = 3;
        std::array<int, 2> sockets{};
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
            throw std::system_error(errno, std::generic_category(), "cannot connect to a reference");
        }
        socket_ = sockets[0];
        posix_spawn_file_actions_t files;
        posix_spawn_file_actions_init(&files);
        posix_spawn_file_actions_adddup2(&files, sockets[1], own_socket_fd);
        posix_spawn_file_actions_addclosefrom_np(&files, own_socket_fd + 1);
        posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);  // Standard output is for the tables.
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        // In a group of its own it misses the terminal's Ctrl-C, which would otherwise look like a crash.
        posix_spawnattr_t attributes;
        posix_spawnattr_init(&attributes);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

        std::vector<std::string> command = python_command("operators.server");
        command.push_back(std::to_string(own_socket_fd));
        std::vector<char*> words(command.size() + 1);
        std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
        const int error = posix_spawnp(&pid_, words[0], &files, &attributes, words.data(), environ);
        posix_spawnattr_destroy(&attributes);
        posix_spawn_file_actions_destroy(&files);
        close(sockets[1]);
        if (error != 0) {
            close(socket_);
            throw InputError(fmt::format("{} needs Python 3 with NumPy, but {} cannot be started: {}", path, command[0],
                                         std::strerror(error)));
        }
    }
    ReferenceProcess(const ReferenceProcess&) = delete;
    ReferenceProcess& operator=(const ReferenceProcess&) = delete;
    ~ReferenceProcess() {
        if (pid_ > 0) {
            end();
        }
        close(socket_);
    }

    const std::string& folder() const { return folder_; }

    /// Throws ReferenceLost.
    Value ask(const ReferenceRequest& request, double seconds) {
        seconds_left_ = seconds;
        const std::string header = to_json(request.header);
        const uint64_t length = header.size();
        write(std::as_bytes(std::span(&length, 1)));
        write(std::as_bytes(std::span(header)));
        for (const std::span<const std::byte> part : request.payload) {
            write(part);
        }
        uint32_t reply_length = 0;
        read(std::as_writable_bytes(std::span(&reply_length, 1)));
        std::string text(reply_length, '\0');
        read(std::as_writable_bytes(std::span(text)));
        Value reply = parse_json(text);
        if (request.places && !reply.has("failure")) {
            for (const std::span<std::byte> place : request.places(reply)) {
                read(place);
            }
        }
        return reply;
    }

    /// Ends it with all that it started, and says how it ended. One that has begun to exit keeps its own status.
    std::string end() {
        kill(-pid_, SIGKILL);
        int status = 0;
        while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
        }
        pid_ = -1;
        return WIFSIGNALED(status) ? fmt::format("by the signal '{}'", strsignal(WTERMSIG(status)))
                                   : fmt::format("with status {}", WEXITSTATUS(status));
    }

private:
    void await(int16_t event) {
        // Time is added up a step at a time, so that a stopped or suspended machine does not count as a hang.
        constexpr int step_ms = 50;
        for (pollfd watched{socket_, event, 0}; poll(&watched, 1, step_ms) <= 0; seconds_left_ -= step_ms / 1e3) {
            if (reference_limits.while_waiting) {
                reference_limits.while_waiting();
            }
            if (seconds_left_ < 0) {
                throw ReferenceLost{true};
            }
        }
    }

    template <class Byte, class Move>
    void transfer(std::span<Byte> bytes, int16_t event, Move move) {
        while (!bytes.empty()) {
            const ssize_t count = move(bytes);
            if (count > 0) {
                bytes = bytes.subspan(count);
            } else if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
                await(event);
            } else {
                throw ReferenceLost{false};
            }
        }
    }

    void write(std::span<const std::byte> bytes) {
        transfer(bytes, POLLOUT, [&](std::span<const std::byte> rest) {
            return send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
        });
    }

    void read(std::span<std::byte> bytes) {
        transfer(bytes, POLLIN,
                 [&](std::span<std::byte> rest) { return recv(socket_, rest.data(), rest.size(), MSG_DONTWAIT); });
    }

    /// A process serves the files of one folder, since two folders may have modules of the same name.
    std::string folder_;
    int socket_ = -1;
    pid_t pid_ = -1;
    double seconds_left_ = 0;
};

std::mutex idle_references_mutex;
/// The one that was used last comes first.
std::vector<std::unique_ptr<ReferenceProcess>> idle_references;

std::unique_ptr<ReferenceProcess> take_reference_process(const std::string& path) {
    const std::string folder = std::filesystem::path(path).parent_path();
    const std::lock_guard lock(idle_references_mutex);
    const auto idle = std::ranges::find(idle_references, folder, [](const auto& one) { return one->folder(); });
    if (idle == idle_references.end()) {
        return std::make_unique<ReferenceProcess>(folder, path);
    }
    std::unique_ptr<ReferenceProcess> process = std::move(*idle);
    idle_references.erase(idle);
    return process;
}

void keep_reference_process(std::unique_ptr<ReferenceProcess> process) {
    const std::lock_guard lock(idle_references_mutex);
    idle_references.insert(idle_references.begin(), std::move(process));
    idle_references.resize(std::min<size_t>(idle_references.size(), available_cores() + 2));
}

}  // namespace

void set_reference_limits(ReferenceLimits limits) {
    reference_limits = std::move(limits);
}

Value ask_reference(ReferenceRequest request) {
    constexpr double slowest_steps_per_second = 5e5;
    const double seconds =
        reference_limits.seconds > 0 ? reference_limits.seconds : 30 + request.steps / slowest_steps_per_second;
    request.header.set("seconds", seconds);
    const std::string path = request.header.at("path").text();
    std::unique_ptr<ReferenceProcess> process = take_reference_process(path);
    Value reply;
    try {
        // The process enforces the limit itself, so that it can name the line. This wait also allows for its imports.
        constexpr double starting_seconds = 60;
        reply = process->ask(request, 2 * seconds + starting_seconds);
    } catch (const ReferenceLost& lost) {
        const std::string how = process->end();
        throw InputError(lost.hangs ? fmt::format("{}: the reference did not return within {:.3g} s", path, seconds)
                                    : fmt::format("{}: the reference's process ended {}", path, how));
    }
    keep_reference_process(std::move(process));
    if (const Value* failure = reply.find("failure")) {
        const std::string& message = reply.at("message").text();
        require(!failure->is_word("invalid"), "{}", message);
        if (failure->is_word("memory")) {
            throw OutOfMemory(message);
        }
        throw InputError(message);
    }
    return reply;
}

}  // namespace aclbench
