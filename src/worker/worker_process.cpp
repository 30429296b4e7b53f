#include "worker/worker_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <sstream>
#include <system_error>

#include "backend/python/python_backend.h"
#include "base/installation.h"
#include "base/python.h"
#include "user/load.h"
#include "worker/interruption.h"
#include "worker/post_mortem.h"
#include "worker/python_server.h"
#include "worker/remote_answers.h"

namespace aclbench {
namespace {

/// A tool that writes a log of findings must start each worker itself.
bool is_forked(const WorkerOptions& options) {
    return options.backend.kind == BackendSpec::Kind::python && !options.under_oclgrind &&
           options.sanitizer_tool.empty();
}

/// The toolkit's programs are often not on the path.
std::string sanitizer_program() {
    for (const char* toolkit : {static_cast<const char*>(std::getenv("CUDA_HOME")), "/usr/local/cuda"}) {
        if (const std::string path = toolkit != nullptr ? std::string(toolkit) + "/bin/compute-sanitizer" : "";
            access(path.c_str(), X_OK) == 0) {
            return path;
        }
    }
    return "compute-sanitizer";
}

std::vector<std::string> worker_command(const WorkerOptions& options, const std::string& findings_log) {
    std::vector<std::string> words;
    if (const char* launcher = std::getenv("ACLBENCH_WORKER_LAUNCHER")) {
        std::istringstream text(launcher);
        for (std::string word; text >> word;) {
            words.push_back(word);
        }
    }
    if (!options.sanitizer_tool.empty()) {
        // By default it falls silent for good after 100 messages, and every later case would pass.
        words.insert(words.end(), {sanitizer_program(),
                                   "--tool",
                                   options.sanitizer_tool,
                                   "--log-file",
                                   findings_log,
                                   "--print-limit",
                                   "0",
                                   "--target-processes",
                                   "all",
                                   "--launch-timeout",
                                   "0",
                                   "--show-backtrace",
                                   "no",
                                   "--report-api-errors",
                                   "no",
                                   "--destroy-on-device-error",
                                   "kernel",
                                   "--strip-paths",
                                   "no",
                                   "--padding",
                                   "4096",
                                   "--max-connections",
                                   "1024"});
    }
    if (options.under_oclgrind) {
        words.insert(words.end(), {"oclgrind", "--data-races"});
        if (options.tracks_uninitialised) {
            words.emplace_back("--uninitialized");
        }
    }
    if (options.backend.kind == BackendSpec::Kind::python) {
        std::ranges::copy(python_command("kernels.server"), std::back_inserter(words));
        words.insert(words.end(),
                     {is_forked(options) ? "fork" : "serve", program_path(), module_folder() + "/python-worker.so",
                      python_backend_file(options.backend.source), options.backend.device});
    } else {
        words.insert(words.end(), {program_path(), "worker"});
    }
    return words;
}

std::vector<char*> null_terminated(std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    std::transform(words.begin(), words.end(), pointers.begin(), [](std::string& word) { return word.data(); });
    return pointers;
}

std::vector<std::string> worker_environment(const WorkerOptions& options, const std::string& findings_log) {
    std::vector<std::string> variables;
    if (!findings_log.empty()) {  // First, so that it hides an inherited one.
        variables.push_back((options.under_oclgrind ? "OCLGRIND_LOG=" : "ACLBENCH_SANITIZER_LOG=") + findings_log);
    }
    for (char** variable = environ; *variable != nullptr; ++variable) {
        variables.emplace_back(*variable);
    }
    if (!options.will_time && std::getenv("POCL_WORK_GROUP_SPECIALIZATION") == nullptr) {
        variables.emplace_back("POCL_WORK_GROUP_SPECIALIZATION=0");  // Or PoCL compiles again for each local size.
    }
    return variables;
}

/// Throws Refusal.
pid_t spawn_worker(std::vector<std::string> command, std::vector<std::string> environment, const WorkerFiles& passed) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    // By way of numbers that the supervisor cannot be using, as its own may be the very ones that a worker expects.
    const int spare = std::max(worker_data_fd, *std::max_element(passed.begin(), passed.end())) + 1;
    for (int index = 0; index < 3; ++index) {
        posix_spawn_file_actions_adddup2(&files, passed[index], spare + index);
    }
    // Every other descriptor is closed, so that a stray write reaches no file of the supervisor or of its caller.
    constexpr int lowest = STDERR_FILENO + 1;
    for (int index = 0; index < 3; ++index) {
        posix_spawn_file_actions_adddup2(&files, spare + index, lowest + index);
    }
    posix_spawn_file_actions_addclosefrom_np(&files, lowest + 3);
    for (int index = 0; index < 3; ++index) {
        posix_spawn_file_actions_adddup2(&files, lowest + index, worker_socket_fd + index);
        posix_spawn_file_actions_addclose(&files, lowest + index);
    }
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);  // Standard output is for the tables.
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    // In a group of its own it misses the terminal's Ctrl-C, which would otherwise look like a crash. A session of its
    // own would also give it a share of the processors of its own, whatever `nice` says.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    pid_t pid = -1;
    const int error = posix_spawnp(&pid, command[0].c_str(), &files, &attributes, null_terminated(command).data(),
                                   null_terminated(environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (error != 0) {
        throw Refusal(fmt::format("cannot start {}: {}{}", command[0], std::strerror(error),
                                  command[0] == "oclgrind"            ? "; install the package oclgrind"
                                  : command[0] == "compute-sanitizer" ? "; it comes with the CUDA toolkit"
                                                                      : ""));
    }
    return pid;
}

double seconds_allowed(const Activity& activity, Activity::Call call, const CallLimits& limits) {
    switch (call) {
        case Activity::Call::none:
            return limits.between_calls;
        case Activity::Call::set_up:
            return 120;
        case Activity::Call::validate:
        case Activity::Call::configure:
            return limits.seconds + limits.configure_grace;
        case Activity::Call::prepare:
        case Activity::Call::first_run:
            return limits.seconds + limits.first_launch_grace;
        default:
            return limits.seconds * (activity.repeats > 1 ? 2 : 1);  // A timed batch lasts a fraction of a second.
    }
}

}  // namespace

WorkerProcess::WorkerProcess(const SharedMemory& data, const WorkerOptions& options)
    : activity_(reinterpret_cast<const Activity*>(activity_memory_.reserve(sizeof(Activity)))) {
    if (options.under_oclgrind || !options.sanitizer_tool.empty()) {
        findings_log_ = std::filesystem::absolute(std::filesystem::temp_directory_path()) / "aclbench-findings-XXXXXX";
        close(mkostemp(findings_log_.data(), O_CLOEXEC));
    }
    std::array<int, 2> sockets{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot connect to a worker");
    }
    socket_ = sockets[0];

    std::vector<std::string> command = worker_command(options, findings_log_);
    std::vector<std::string> environment = worker_environment(options, findings_log_);
    const auto spawn = [&](const WorkerFiles& files) { return spawn_worker(command, environment, files); };
    try {
        const WorkerFiles files{sockets[1], activity_memory_.fd(), data.fd()};
        pid_ = is_forked(options) ? fork_python_worker(command, files, spawn) : spawn(files);
    } catch (...) {
        close(sockets[1]);
        close(socket_);
        unlink(findings_log_.c_str());
        throw;
    }
    close(sockets[1]);
}

WorkerProcess::~WorkerProcess() {
    if (alive()) {
        send_message(socket_, Wire::of(Request::quit));
        reap(2000);
    }
    close(socket_);
    unlink(findings_log_.c_str());
}

int WorkerProcess::reap(int patience_ms) {
    // A tool that started the worker may keep the socket open after the worker has ended.
    const auto ends_within = [this](int milliseconds) {
        constexpr int step_ms = 10;
        pollfd closed{socket_, POLLRDHUP, 0};
        for (; !activity_->has_ended && poll(&closed, 1, std::min(milliseconds, step_ms)) <= 0;
             milliseconds -= step_ms) {
            if (milliseconds <= step_ms) {
                return false;
            }
        }
        return true;
    };
    if (!ends_within(patience_ms)) {
        // This tells the keeper to end the worker. Its end of the socket closes once it has done so.
        constexpr int keeper_patience_ms = 10'000;
        shutdown(socket_, SHUT_WR);
        kill(pid_, SIGCONT);
        ends_within(keeper_patience_ms);
    }
    // A process that has begun to exit keeps its own status.
    kill(-pid_, SIGKILL);
    int status = 0;
    while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
    }
    pid_ = -1;
    return activity_->has_ended ? activity_->wait_status : status;
}

void WorkerProcess::throw_lost(Verdict verdict) const {
    add_misread_parameter(*activity_, verdict);
    throw WorkerLost(std::move(verdict), running_impl(*activity_), activity_->step);
}

void WorkerProcess::await_reply(const CallLimits& limits) {
    constexpr int watch_interval_ms = 25;
    pollfd reply{socket_, POLLIN, 0};
    // Time is added up a step at a time, so that a stopped or suspended machine does not count as a hang.
    int64_t watched_call = 0;
    double watched_seconds = 0;
    while (poll(&reply, 1, watch_interval_ms) <= 0) {
        if (stop_signal() != 0) {
            reap(0);
            throw Interrupted();
        }
        if (activity_->has_ended) {
            shutdown(socket_, SHUT_RD);
        }
        // A worker that prints has to wait while the terminal is stopped or the pipe is full, and that is no hang.
        if (pollfd output{STDERR_FILENO, POLLOUT, 0}; poll(&output, 1, watch_interval_ms) == 0) {
            continue;
        }
        const Activity::Call call = activity_->call;
        const int64_t started = activity_->started_ns;
        watched_seconds =
            std::exchange(watched_call, started) == started ? watched_seconds + watch_interval_ms / 1e3 : 0;
        if (const double allowed = seconds_allowed(*activity_, call, limits); watched_seconds > allowed) {
            reap(0);
            Verdict verdict = explain_hang(call, allowed);
            if (limits.configure_grace > 0 && (call == Activity::Call::validate || call == Activity::Call::configure)) {
                verdict.detail += ", which includes the time allowed for compiling";
            }
            throw_lost(std::move(verdict));
        }
    }
}

Wire WorkerProcess::exchange(const Wire& request, const CallLimits& limits) {
    if (stop_signal() != 0) {
        throw Interrupted();
    }
    std::optional<Wire> reply;
    if (send_message(socket_, request)) {
        try {
            reply = receive_message(socket_, [&] { await_reply(limits); });
        } catch (const GarbledMessage&) {
            reap(0);
            throw_lost(explain_misused_socket(false));
        }
    }
    if (!reply) {
        const int status = reap(1000);
        if (stop_signal() != 0) {
            throw Interrupted();  // A batch system signals every process of a job.
        }
        throw_lost(explain_death(status, *activity_));
    }
    return std::move(*reply);
}

Wire WorkerProcess::ask(const Wire& request, const CallLimits& limits, AnswerKeeper* keeper) {
    if (const std::vector<Value> unknown = operator_descriptions(defined_operators_); !unknown.empty()) {
        defined_operators_ += unknown.size();
        ask(Wire::of(Request::define, unknown), {});
    }
    Wire reply = exchange(request, limits);
    auto kind = reply.get<Reply>();
    for (; kind == Reply::question; kind = reply.get<Reply>()) {
        Wire answer;
        if (keeper == nullptr || !verdict_of([&] { answer = keeper->answer(reply); }).ok()) {
            reap(0);
            throw_lost(explain_misused_socket(false));
        }
        reply = exchange(answer, limits);
    }
    switch (kind) {
        case Reply::device_lost:
            reap(0);
            throw_lost({.status = CaseStatus::crash, .detail = reply.get<std::string>()});
        case Reply::done:
            return reply;
        case Reply::needs_operator:
            load_operator(reply.get<std::string>(), "");
            return ask(request, limits, keeper);
        case Reply::refusal:
            throw Refusal(reply.get<std::string>());
        case Reply::input_error:
            throw InputError(reply.get<std::string>());
        case Reply::out_of_memory:
            throw OutOfMemory(reply.get<std::string>());
        default:
            throw std::runtime_error(reply.get<std::string>());
    }
}

}  // namespace aclbench
