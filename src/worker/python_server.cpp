#include "worker/python_server.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <map>
#include <mutex>
#include <system_error>

#include "base/python.h"
#include "base/status.h"
#include "worker/interruption.h"

namespace aclbench {
namespace {

/// The other end is kernels/server.py. It also ends by itself once its socket closes.
class PythonServer {
public:
    explicit PythonServer(const std::function<pid_t(const WorkerFiles&)>& spawn) {
        // The server forks twice and lets the middle process end, which makes each worker a child of this one.
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        std::array<int, 2> sockets{};
        if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
            throw std::system_error(errno, std::generic_category(), "cannot connect to Python");
        }
        socket_ = sockets[0];
        try {
            pid_ = spawn({sockets[1], sockets[1], sockets[1]});
        } catch (const Refusal& refusal) {
            close(sockets[0]);
            close(sockets[1]);
            throw Refusal(fmt::format("{}; activate a Python environment, or name its interpreter in ACLBENCH_PYTHON",
                                      refusal.what()));
        }
        close(sockets[1]);
    }
    PythonServer(const PythonServer&) = delete;
    PythonServer& operator=(const PythonServer&) = delete;

    ~PythonServer() {
        close(socket_);
        kill(-pid_, SIGKILL);
        waitpid(pid_, nullptr, 0);
    }

    /// 0 if the server has ended, or does not answer.
    pid_t fork_worker(const WorkerFiles& files) const {
        char byte = 0;
        iovec payload{&byte, 1};
        alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof files)> control{};
        msghdr message{};
        message.msg_iov = &payload;
        message.msg_iovlen = 1;
        message.msg_control = control.data();
        message.msg_controllen = control.size();
        cmsghdr* header = CMSG_FIRSTHDR(&message);
        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
        header->cmsg_len = CMSG_LEN(sizeof files);
        std::memcpy(CMSG_DATA(header), files.data(), sizeof files);
        if (sendmsg(socket_, &message, MSG_NOSIGNAL) != 1) {
            return 0;
        }

        constexpr int interval_ms = 25;
        constexpr int patience_ms = 600'000;  // An import from a cold network file system can take minutes.
        pollfd reply{socket_, POLLIN, 0};
        for (int waited_ms = 0; poll(&reply, 1, interval_ms) <= 0; waited_ms += interval_ms) {
            if (stop_signal() != 0 || waited_ms > patience_ms) {
                return 0;
            }
        }
        int32_t worker = 0;
        return recv(socket_, &worker, sizeof worker, 0) == sizeof worker ? worker : 0;
    }

private:
    int socket_ = -1;
    pid_t pid_ = -1;
};

}  // namespace

pid_t fork_python_worker(const std::vector<std::string>& command, const WorkerFiles& files,
                         const std::function<pid_t(const WorkerFiles&)>& spawn) {
    static std::mutex mutex;
    static std::map<std::vector<std::string>, PythonServer> servers;
    const std::lock_guard lock(mutex);
    // A kernel may have killed the server. An old server that does not answer is replaced once.
    for (bool is_new = false; !is_new;) {
        const auto found = servers.try_emplace(command, spawn);
        is_new = found.second;
        if (const pid_t worker = found.first->second.fork_worker(files); worker > 0) {
            return worker;
        }
        servers.erase(found.first);
        if (stop_signal() != 0) {
            throw Interrupted();
        }
    }
    throw Refusal(fmt::format("{} could not start a worker, which needs Python 3.10 or later", python_interpreter()));
}

}  // namespace aclbench
