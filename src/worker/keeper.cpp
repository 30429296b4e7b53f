#include "worker/keeper.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iterator>
#include <system_error>

#include "worker/protocol.h"

namespace aclbench {
namespace {

/// Returns the worker's wait status.
int await_worker(pid_t worker) {
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    std::array<pollfd, 2> events{{{worker_socket_fd, POLLRDHUP, 0}, {signalfd(-1, &child_ended, 0), POLLIN, 0}}};
    int status = 0;
    while (events[0].revents == 0) {
        signalfd_siginfo received{};
        if (poll(events.data(), events.size(), -1) > 0 && events[1].revents != 0 &&
            read(events[1].fd, &received, sizeof received) > 0) {
            for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
                if (ended == worker) {
                    return status;
                }
            }
        }
    }
    kill(worker, SIGKILL);
    waitpid(worker, &status, 0);
    return status;
}

/// The children of each process that ends here become the keeper's, even those that have left its process group.
void end_orphans() {
    while (waitpid(-1, nullptr, WNOHANG) >= 0) {
        std::ifstream list(fmt::format("/proc/self/task/{}/children", getpid()));
        if (!list) {
            return;
        }
        const std::vector<pid_t> orphans(std::istream_iterator<pid_t>(list), {});
        for (const pid_t orphan : orphans) {
            if (kill(orphan, SIGKILL) != 0) {
                return;  // It has become another user's, and would be waited for without end.
            }
        }
        for (const pid_t orphan : orphans) {
            waitpid(orphan, nullptr, 0);
        }
    }
}

}  // namespace

void fork_from_keeper(Activity& activity) {
    // The keeper must outlive any signal that a plugin or a batch system sends to the whole group.
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, nullptr);
    std::signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const pid_t worker = fork();
    if (worker < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot start a worker");
    }
    if (worker == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigemptyset(&signals);
        sigprocmask(SIG_SETMASK, &signals, nullptr);
        return;
    }
    const int status = await_worker(worker);
    end_orphans();
    activity.wait_status = status;
    activity.has_ended = true;
    kill(0, SIGKILL);  // The supervisor gave this process a group of its own.
    _exit(0);
}

}  // namespace aclbench
