#include "worker/worker.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "backend/plugin/plugin_backend.h"
#include "backend/python/python_backend.h"
#include "base/text.h"
#include "check/configured_kernel.h"
#include "device/devices.h"
#include "expression/variables.h"
#include "measure/threads.h"
#include "op/schema.h"
#include "user/load.h"
#include "worker/keeper.h"
#include "worker/model_service.h"
#include "worker/post_mortem.h"
#include "worker/protocol.h"
#include "worker/remote_answers.h"
#include "worker/shared_memory.h"
#include "worker/timing_service.h"

namespace aclbench {
namespace {

/// While it lives, malloc fills what it hands out with 0x7f, which is huge in every type. Fresh heap is mostly zeros,
/// so a kernel that reads it unset would otherwise fail only now and then.
class HeapPoison {
public:
    explicit HeapPoison(bool wanted) { mallopt(M_PERTURB, wanted ? 0x7f ^ 0xff : 0); }
    ~HeapPoison() { mallopt(M_PERTURB, 0); }
    HeapPoison(const HeapPoison&) = delete;
    HeapPoison& operator=(const HeapPoison&) = delete;
};

Activity* recorded_activity = nullptr;
/// A plugin that forks may let both processes return. Only this one may then answer.
pid_t worker_pid = 0;

/// Threads can fault together. The others must wait, or they would end the process before the first has told where: an
/// emulator leaves them long enough.
void record_fault(int signal_number, siginfo_t* info, void* /*context*/) {
    static std::atomic_flag is_taken;
    if (getpid() == worker_pid) {
        while (is_taken.test_and_set()) {
            pause();
        }
        recorded_activity->fault_address = reinterpret_cast<uintptr_t>(info->si_addr);
        recorded_activity->fault_code = info->si_code;
    }
    std::signal(signal_number, SIG_DFL);
    raise(signal_number);
}

/// Called again before each check, since OpenCL runtimes install handlers of their own when they compile.
void catch_memory_faults() {
    struct sigaction action {};
    action.sa_sigaction = record_fault;
    action.sa_flags = SA_SIGINFO | SA_NODEFER;
    sigaction(SIGSEGV, &action, nullptr);
    sigaction(SIGBUS, &action, nullptr);
}

std::set<std::string, std::less<>> all_parameter_names(const Catalogue& catalogue) {
    std::set<std::string, std::less<>> names;
    for (const std::string& op : catalogue.names()) {
        const Problem sample = sample_problem(*catalogue.find(op)->op);
        for (const Value::Entry& parameter : sample.params.entries()) {
            names.insert(parameter.first);
        }
    }
    return names;
}

class Worker {
public:
    Worker(const Catalogue& catalogue, Activity& activity, SharedMemory& data)
        : catalogue_(catalogue), data_memory_(data), activity_(activity) {
        recorded_activity = &activity_;
        take_operators_from_supervisor();
        watch_parameters(activity_.misread, [&catalogue] { return all_parameter_names(catalogue); });
    }

    /// An error that ruins the device outweighs the reply, however the backend has reported or hidden it.
    Wire answer(Request request, Wire& body) {
        Wire reply = perform(request, body);
        if (!device_ || !device_->info().capabilities.queues_work) {
            return reply;
        }
        const CallMark call(activity_, Activity::Call::run);
        const std::string error = device_->fatal_error();
        return error.empty() ? std::move(reply) : Wire::of(Reply::device_lost, error);
    }

private:
    Wire perform(Request request, Wire& body) {
        activity_.misread.is_fault = false;
        activity_.misread.message[0] = '\0';
        try {
            switch (request) {
                case Request::define:
                    for (const Value& description : body.get<std::vector<Value>>()) {
                        define_operator(description);
                    }
                    return Wire::of(Reply::done);
                case Request::describe:
                    return Wire::of(Reply::done, describe(body.get<BackendSpec>()));
                case Request::open:
                    return open(body);
                case Request::validate:
                    return Wire::of(Reply::done, unless_misread(make_offer(body.get<Job>())));
                case Request::tunables:
                    return Wire::of(Reply::done, unless_misread(tunables(body.get<Job>())));
                case Request::needs:
                    return needs(body.get<Job>());
                case Request::check:
                    return Wire::of(Reply::done, check(body.get<Job>()));
                case Request::timing:
                    return timing_->answer(body);
                case Request::model:
                    catch_memory_faults();
                    if (!model_) {
                        model_ = std::make_unique<ModelService>(catalogue_, activity_, data_memory_);
                    }
                    return model_->answer(body);
                case Request::quit:
                    release_backend();
                    return Wire::of(Reply::done);
                default:
                    throw std::logic_error("unknown request");
            }
        } catch (const OperatorNeeded& needed) {
            return Wire::of(Reply::needs_operator, needed.source);
        } catch (const Refusal& refusal) {
            return Wire::of(Reply::refusal, std::string(refusal.what()));
        } catch (const InputError& error) {
            return Wire::of(Reply::input_error, std::string(error.what()));
        } catch (const OutOfMemory& shortage) {
            return Wire::of(Reply::out_of_memory, std::string(shortage.what()));
        } catch (const std::exception& error) {
            return Wire::of(Reply::error, std::string(error.what()));
        }
    }

    template <class Answer>
    Answer unless_misread(Answer answer) const {
        if (activity_.misread.is_fault) {
            throw std::runtime_error(activity_.misread.message.data());
        }
        return answer;
    }

    /// Lets a plugin release what it set up. OpenCL objects stay, since releasing them at exit aborts some runtimes.
    void release_backend() {
        timing_.reset();
        if (model_) {
            model_->release_backends();
        }
        const CallMark call(activity_, Activity::Call::release);
        backend_.reset();
    }

    BackendDescription describe(const BackendSpec& spec) {
        const CallMark call(activity_, Activity::Call::set_up);
        backend_ = load_backend(spec, catalogue_);
        std::vector<DeviceInfo> devices;
        note_new_threads(driver_threads_, [&] { devices = list_devices(backend_->api()); });
        if (is_interpreted(*backend_)) {
            devices.front().name = "Triton's interpreter";
            devices.front().simulated = true;
        }
        return {backend_->name(), std::move(devices)};
    }

    Wire open(Wire& body) {
        const CallMark call(activity_, Activity::Call::set_up);
        const auto spec = body.get<BackendSpec>();
        const auto device_index = body.get<int>();
        if (!backend_) {
            backend_ = load_backend(spec, catalogue_);
        }
        note_new_threads(driver_threads_, [&] { device_ = open_device({backend_->api(), device_index}); });
        backend_->set_up(*device_);
        has_own_heap_memory_ = spec.kind != BackendSpec::Kind::cpu && device_->info().capabilities.host_addressable;
        runs_each_impl_ = spec.kind == BackendSpec::Kind::python;
        remote_answers_ = spec.kind == BackendSpec::Kind::python ? &supervisors_answers() : nullptr;
        context_.emplace(WorkerContext{*backend_, *device_, scheduler_, activity_});
        timing_ = std::make_unique<TimingService>(
            *context_, [this](Job& job) { admit(job); }, driver_threads_);

        std::vector<Implementations> offered;
        for (const std::string& op : catalogue_.names()) {
            if (std::vector<std::string> names = backend_->implementations(op); !names.empty()) {
                offered.push_back({op, std::move(names), backend_->opt_ins(op)});
            }
        }
        return Wire::of(Reply::done, offered, backend_->library_version(), has_release_step(*backend_));
    }

    void note_impl(const std::string& impl) {
        activity_.impl = {};
        impl.copy(activity_.impl.data(), activity_.impl.size() - 1);
    }

    Offer make_offer(Job job) {
        const CallMark call(activity_, Activity::Call::validate);
        const std::string wanted = job.variant.impl.empty() && runs_each_impl_ ? "all" : job.variant.impl;
        std::vector<std::string> names = backend_->implementations(job.problem.op);
        require(!names.empty(), "{} has no {}", backend_->name(), job.problem.op);
        if (!wanted.empty() && wanted != "all") {
            const bool known = std::any_of(names.begin(), names.end(),
                                           [&](const std::string& name) { return names_impl(wanted, name); });
            require(known, "{} has no implementation '{}' of {}", backend_->name(), wanted, job.problem.op);
            names = {wanted};
        }

        require_opted_in(backend_->opt_ins(job.problem.op), operator_of(job), job.problem);
        adopt_own_formats(job);
        const Problem problem = job.problem_at_configure();
        Offer offer;
        std::vector<std::string> refusals;
        for (const std::string& name : names) {
            note_impl(name);
            if (const Status status = backend_->validate(problem, {name, job.variant.tuning}); !status.ok()) {
                if (refusals.empty() || !refusals.back().ends_with(status.reason())) {
                    refusals.push_back(names.size() > 1 ? name + ": " + status.reason() : status.reason());
                }
            } else if (wanted.empty() && backend_->suits(problem, name) && survives_late_padding(job, name)) {
                return {{name}, {}};
            } else if (!wanted.empty() || offer.impls.empty()) {
                offer.impls.push_back(name);
            }
        }
        offer.refusal = offer.impls.empty() ? join(refusals, "; ") : "";
        return offer;
    }

    /// The default should not be one that padding applied after `configure` then rules out, where another would do.
    bool survives_late_padding(const Job& job, const std::string& impl) const {
        return !job.padded_after_configure || backend_->validate(job.problem, {impl, job.variant.tuning}).ok();
    }

    std::vector<Tunable> tunables(Job job) {
        const CallMark call(activity_, Activity::Call::validate);
        adopt_own_formats(job);
        return backend_->tunables(job.problem_at_configure(), job.variant.impl);
    }

    const Operator& operator_of(const Job& job) const { return *catalogue_.find(job.problem.op)->op; }

    void adopt_own_formats(Job& job) const { aclbench::adopt_own_formats(*backend_, operator_of(job), job.problem); }

    Wire needs(Job job) {
        note_impl(job.variant.impl);
        {
            const CallMark call(activity_, Activity::Call::validate);
            adopt_own_formats(job);
        }
        const ConfiguredKernel configured(*context_, job);
        return Wire::of(Reply::done, configured.problem, configured.requirements);
    }

    /// Gives the job its formats and its data, unless it has them.
    void admit(Job& job) {
        catch_memory_faults();
        note_impl(job.variant.impl);
        block_ = data_memory_.reserve(job.layout.bytes);
        if (job.data) {
            return;
        }
        {
            const CallMark call(activity_, Activity::Call::validate);
            adopt_own_formats(job);
        }
        // Streamed data is costly to make again, and the next job often has the same.
        const DataLayout* last = last_data_ ? &last_data_->layout() : nullptr;
        if (last == nullptr || !last->is_streamed || last->key != job.layout.key ||
            last->precision != job.layout.precision || last->sets.size() != job.layout.sets.size() ||
            last->sets[0].inputs[0].seed != job.layout.sets[0].inputs[0].seed) {
            last_data_.reset();
            last_data_ = std::make_shared<CaseData>(operator_of(job), job.problem, job.layout, block_, remote_answers_);
        }
        job.data = last_data_;
    }

    CheckResult check(Job job) {
        admit(job);
        const HeapPoison poison(has_own_heap_memory_);
        CheckResult result = check_job(*context_, operator_of(job), job);
        add_misread_parameter(activity_, result.verdict);
        return result;
    }

    const Catalogue& catalogue_;
    SharedMemory& data_memory_;
    const std::byte* block_ = nullptr;
    AnswerSource* remote_answers_ = nullptr;
    std::shared_ptr<CaseData> last_data_;
    Activity& activity_;
    Scheduler scheduler_;
    std::vector<int> driver_threads_;
    std::unique_ptr<Device> device_;
    std::unique_ptr<Backend> backend_;
    /// A library allocates scratch memory by itself, where other kernels take the poisoned workspace.
    bool has_own_heap_memory_ = false;
    /// A Python file's functions are all under test, so no choice is made between them.
    bool runs_each_impl_ = false;
    std::optional<WorkerContext> context_;
    std::unique_ptr<TimingService> timing_;
    std::unique_ptr<ModelService> model_;
};

}  // namespace

void serve_supervisor(const Catalogue& catalogue) {
    if (fcntl(worker_socket_fd, F_SETFD, FD_CLOEXEC) != 0) {
        throw InputError("`worker` is started by aclbench itself");
    }
    // Crashes are expected here, and a core file for each would take far longer than the case.
    const rlimit no_core_files{0, 0};
    setrlimit(RLIMIT_CORE, &no_core_files);
    SharedMemory activity_memory(worker_activity_fd, true);
    SharedMemory data_memory(worker_data_fd, false);
    auto& activity = *reinterpret_cast<Activity*>(activity_memory.reserve(sizeof(Activity)));
    fork_from_keeper(activity);
    worker_pid = getpid();
    // A forked copy that returns from a plugin then ends at its first write here, before it can confuse the record.
    madvise(&activity, activity_memory.size(), MADV_DONTFORK);
    // It is no fault of a plugin that prints if the pipe is closed, or if the terminal stops background jobs.
    for (const int signal_number : {SIGPIPE, SIGTTOU, SIGTTIN}) {
        std::signal(signal_number, SIG_IGN);
    }

    Worker worker(catalogue, activity, data_memory);
    for (auto request = Request::open; request != Request::quit;) {
        std::optional<Wire> message = receive_message(worker_socket_fd);
        if (!message) {
            break;
        }
        request = message->get<Request>();
        const Wire reply = worker.answer(request, *message);
        if (getpid() != worker_pid) {
            _exit(0);
        }
        std::fflush(nullptr);  // What a plugin printed should not be lost if it later crashes.
        if (!send_message(worker_socket_fd, reply)) {
            activity.lost_its_socket = true;
            break;
        }
    }
    _exit(0);
}

}  // namespace aclbench
