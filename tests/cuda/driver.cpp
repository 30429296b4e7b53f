// A stand-in for the CUDA driver. It runs the mock compiler's kernels on the host, and only when the host waits for
// them. Its clock is simulated: a launch costs the host 20 us, and the device 2 us plus what the kernel sleeps.
// An event takes the device 1 us.
//
// MOCK_CUDA_DEVICES   the number of devices (default 1)
// MOCK_CUDA_LOG       a file that gets a line for each context, and for each release of persisting lines
// MOCK_CUDA_REPORT    a file that each launch appends to the sanitizer's log

#include <dlfcn.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "mock.h"

namespace {

enum { invalid_value = 1, out_of_memory = 2, no_device = 100, illegal_address = 700 };
constexpr size_t memory_bytes = 16 << 20;
constexpr unsigned usual_shared_bytes = 48 << 10;

struct Timeline {
    double ns = 0;
    /// For an event: how many of its recordings the device has not reached yet.
    int waiting = 0;
};

struct Kernel {
    /// Null for the real compiler's code, which cannot run here.
    const MockKernel* code = nullptr;
    unsigned most_shared_bytes = usual_shared_bytes;
};

std::recursive_mutex mutex;
/// It also stands for every stream that keeps its order with the default stream.
Timeline default_stream;
std::vector<Timeline*> streams{&default_stream};
std::vector<std::function<void()>> pending;
std::map<char*, size_t> allocations;
double host_ns = 0;
/// No stream starts anything before this.
double context_ns = 0;
int sticky_error = 0;
sigjmp_buf after_fault;

Timeline& timeline_of(Timeline* stream) {
    return stream != nullptr ? *stream : default_stream;
}

void append_to(const char* variable, const std::string& text) {
    if (const char* path = std::getenv(variable)) {
        std::ofstream(path, std::ios::app) << text;
    }
}

double latest_ns() {
    double latest = context_ns;
    for (const Timeline* stream : streams) {
        latest = std::max(latest, stream->ns);
    }
    return latest;
}

int drain() {
    const std::lock_guard lock(mutex);
    if (pending.empty()) {
        return sticky_error;
    }
    struct sigaction action {};
    struct sigaction former {};
    action.sa_handler = [](int) { siglongjmp(after_fault, 1); };
    sigaction(SIGSEGV, &action, &former);
    if (sigsetjmp(after_fault, 1) == 0) {
        for (const auto& work : pending) {
            work();
        }
    } else {
        sticky_error = illegal_address;
    }
    sigaction(SIGSEGV, &former, nullptr);
    pending.clear();
    host_ns = std::max(host_ns, latest_ns());
    return sticky_error;
}

/// `work` returns how long it took.
int enqueue(Timeline* stream, std::function<double()> work) {
    const std::lock_guard lock(mutex);
    if (pending.size() >= 1024) {
        drain();
    }
    if (sticky_error == 0) {
        pending.emplace_back([&line = timeline_of(stream), submitted = host_ns, work = std::move(work)] {
            line.ns = std::max({line.ns, submitted, context_ns});
            const double taken = work();
            line.ns += taken;
        });
    }
    return sticky_error;
}

/// Runs the threads of a block in turn, each until it has to wait at a barrier.
class Block {
public:
    Block(const MockKernel& kernel, void** arguments, MockIndex size)
        : kernel_(kernel),
          arguments_(arguments),
          size_(size),
          count_(size.x * size.y * size.z),
          threads_(kernel.has_barriers ? count_ : 0) {
        running = this;
    }
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block() { running = nullptr; }

    void run() {
        constexpr size_t stack_bytes = 16 << 10;
        static char* const stacks = static_cast<char*>(std::malloc(1024 * stack_bytes));
        for (unsigned index = 0; index < count_; ++index) {
            enter(index);
            if (!kernel_.has_barriers) {
                kernel_.run(arguments_);
                continue;
            }
            begin_on(stacks + index * stack_bytes, stack_bytes);
        }
        // Those at a warp's barrier go on first, so the block's barrier opens only when all have reached it.
        while (kernel_.has_barriers && (resume(State::at_warp_barrier) || resume(State::at_block_barrier))) {
        }
    }

    static void barrier(bool warp_only) {
        Thread& thread = running->threads_[running->current_];
        thread.state = warp_only ? State::at_warp_barrier : State::at_block_barrier;
        jump(thread.place, running->scheduler_);
    }

private:
    enum class State { done, at_warp_barrier, at_block_barrier };
    struct Thread {
        jmp_buf place;
        State state;
    };

    __attribute__((noinline)) static void begin_on(char* stack, size_t bytes) {
        static ucontext_t context;
        getcontext(&context);
        context.uc_stack = {stack, 0, bytes};
        makecontext(&context, start, 0);
        if (_setjmp(running->scheduler_) == 0) {
            setcontext(&context);
        }
    }

    static void start() {
        running->kernel_.run(running->arguments_);
        running->threads_[running->current_].state = State::done;
        _longjmp(running->scheduler_, 1);
    }

    /// Unlike swapcontext, it makes no system call.
    __attribute__((noinline)) static void jump(jmp_buf from, jmp_buf to) {
        if (_setjmp(from) == 0) {
            _longjmp(to, 1);
        }
    }

    void enter(unsigned index) {
        current_ = index;
        kernel_.current->thread = {index % size_.x, index / size_.x % size_.y, index / size_.x / size_.y};
    }

    bool resume(State waiting) {
        bool any = false;
        for (unsigned index = 0; index < threads_.size(); ++index) {
            if (threads_[index].state == waiting) {
                any = true;
                enter(index);
                jump(scheduler_, threads_[index].place);
            }
        }
        return any;
    }

    static inline Block* running = nullptr;
    const MockKernel& kernel_;
    void** arguments_;
    MockIndex size_;
    unsigned count_;
    std::vector<Thread> threads_;
    unsigned current_ = 0;
    jmp_buf scheduler_{};
};

double run_grid(const MockKernel& kernel, void** arguments, MockIndex grid, MockIndex size) {
    alignas(16) static char shared[100 << 10];
    double ns = 2000;
    // Nobody reads the results of the harness's measurements of the device, and they would take the host long.
    if (const std::string name = kernel.name; name == "multiply_add" || name == "read" || name == "fill" ||
                                              name == "update" || (name == "copy" && grid.x > 1)) {
        return 100 * ns;
    }
    Block block(kernel, arguments, size);
    for (unsigned long index = 0; index < 1UL * grid.x * grid.y * grid.z; ++index) {
        const auto rest = static_cast<unsigned>(index / grid.x);
        *kernel.current = {{},
                           {static_cast<unsigned>(index % grid.x), rest % grid.y, rest / grid.y},
                           size,
                           grid,
                           shared,
                           &ns,
                           Block::barrier};
        block.run();
    }
    return ns;
}

bool is_allocated(char* address, size_t bytes) {
    auto after = allocations.upper_bound(address);
    return after != allocations.begin() && (--after, address + bytes <= after->first + after->second);
}

int device_count() {
    const char* count = std::getenv("MOCK_CUDA_DEVICES");
    return count != nullptr ? static_cast<int>(std::strtol(count, nullptr, 10)) : 1;
}

template <class Value>
int give(Value* result, Value value) {
    *result = value;
    return 0;
}

}  // namespace

extern "C" {

// clang-format off
int cuInit(unsigned /*flags*/) { return device_count() > 0 ? 0 : no_device; }
int cuDriverGetVersion(int* version) { return give(version, 13000); }
int cuGetErrorName(int code, const char** name) { return give<const char*>(name, code == illegal_address ? "CUDA_ERROR_ILLEGAL_ADDRESS" : "CUDA_ERROR_OTHER"); }
int cuGetErrorString(int /*code*/, const char** text) { return give<const char*>(text, "of the mock"); }
int cuDeviceGetCount(int* count) { return give(count, device_count()); }
int cuDeviceGet(int* device, int index) { return give(device, index); }
int cuDeviceGetName(char* name, int size, int device) { return std::snprintf(name, size, "Mock GPU %d", device) > 0 ? 0 : invalid_value; }
int cuDeviceTotalMem_v2(size_t* bytes, int /*device*/) { return give(bytes, memory_bytes); }
int cuGetExportTable(void** /*table*/, void* /*name*/) { return invalid_value; }  // The real NVRTC asks.
int cuCtxSetCurrent(void* /*context*/) { return 0; }
int cuCtxSynchronize() { return drain(); }
int cuEventCreate(Timeline** event, unsigned /*flags*/) { return give(event, new Timeline); }
int cuModuleGetFunction(Kernel** kernel, Kernel* module, const char* /*name*/) { return give(kernel, module); }
// clang-format on

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
    static const std::map<int, int> values{{1, 1024},       {2, 1024},  {3, 1024},  {4, 64},
                                           {5, 0x7fffffff}, {6, 65535}, {7, 65535}, {16, 1},
                                           {38, 1 << 18},   {75, 8},    {76, 0},    {97, 100 << 10}};
    return give(value, values.at(attribute));
}

int cuDevicePrimaryCtxRetain(void** context, int device) {
    append_to("MOCK_CUDA_LOG", "context on " + std::to_string(device) + "\n");
    return give<void*>(context, &context_ns);
}

int cuCtxResetPersistingL2Cache() {
    append_to("MOCK_CUDA_LOG", "persisting lines released\n");
    return sticky_error;
}

int cuMemAlloc_v2(char** address, size_t bytes) {
    size_t used = bytes;
    for (const auto& allocation : allocations) {
        used += allocation.second;
    }
    if (sticky_error != 0 || used > 4 * memory_bytes) {
        return sticky_error != 0 ? sticky_error : out_of_memory;
    }
    // A kernel that goes far past the end faults.
    *address = static_cast<char*>(mmap(nullptr, bytes + memory_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    allocations[*address] = bytes;
    return mprotect(*address, bytes, PROT_READ | PROT_WRITE);
}

int cuMemFree_v2(char* address) {
    drain();
    munmap(address, allocations.extract(address).mapped() + memory_bytes);
    return sticky_error;
}

int cuMemcpyHtoD_v2(char* to, const char* from, size_t bytes) {
    const int error = drain() != 0 ? sticky_error : is_allocated(to, bytes) ? 0 : invalid_value;
    std::memcpy(to, from, error == 0 ? bytes : 0);
    return error;
}

int cuMemcpyDtoH_v2(char* to, char* from, size_t bytes) {
    const int error = drain() != 0 ? sticky_error : is_allocated(from, bytes) ? 0 : invalid_value;
    std::memcpy(to, from, error == 0 ? bytes : 0);
    return error;
}

int cuStreamCreate(Timeline** stream, unsigned is_independent) {
    return give(stream, is_independent != 0 ? streams.emplace_back(new Timeline) : &default_stream);
}

int cuEventRecord(Timeline* event, Timeline* stream) {
    const std::lock_guard lock(mutex);
    ++event->waiting;
    return enqueue(stream, [=] {
        --event->waiting;
        event->ns = timeline_of(stream).ns + 1000;
        return 1000;
    });
}

int cuStreamWaitEvent(Timeline* stream, Timeline* event, unsigned /*flags*/) {
    return enqueue(stream, [=] { return std::max(0.0, event->ns - timeline_of(stream).ns); });
}

int cuEventElapsedTime(float* milliseconds, Timeline* first, Timeline* last) {
    const std::lock_guard lock(mutex);
    const bool are_reached = first->waiting == 0 && last->waiting == 0;
    return are_reached ? give(milliseconds, static_cast<float>((last->ns - first->ns) / 1e6)) : invalid_value;
}

int cuLaunchHostFunc(Timeline* stream, void (*function)(void*), void* data) {
    return enqueue(stream, [=] {
        function(data);
        return std::max(0.0, host_ns - timeline_of(stream).ns);
    });
}

#ifdef HAS_CONTEXT_EVENTS
int cuCtxRecordEvent(void* /*context*/, Timeline* event) {
    const std::lock_guard lock(mutex);
    pending.emplace_back([=] { event->ns = latest_ns(); });
    return sticky_error;
}

int cuCtxWaitEvent(void* /*context*/, Timeline* event) {
    const std::lock_guard lock(mutex);
    pending.emplace_back([=] { context_ns = std::max(context_ns, event->ns); });
    return sticky_error;
}
#endif

int cuModuleLoadData(Kernel** module, const char* image) {
    *module = new Kernel;
    if (std::strncmp(image, "mock ", 5) == 0) {
        char* end = nullptr;
        const long bytes = std::strtol(image + 5, &end, 10);
        const int file = memfd_create("kernel", MFD_CLOEXEC);
        if (write(file, end + 1, bytes) != bytes) {
            return invalid_value;
        }
        void* library = dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW);
        if (library == nullptr) {
            return invalid_value;
        }
        (*module)->code = static_cast<const MockKernel*>(dlsym(library, "mock_kernels"));
    }
    return sticky_error;
}

/// Each kernel takes blocks of 512 threads at most, as one with many registers does.
int cuFuncGetAttribute(int* value, int attribute, Kernel* /*kernel*/) {
    return give(value, attribute == 0 ? 512 : 0);
}

int cuFuncSetAttribute(Kernel* kernel, int attribute, int value) {
    return attribute == 8 ? give<unsigned>(&kernel->most_shared_bytes, value) : invalid_value;
}

/// For plugins, which have no kernels that could run here.
int mock_launch(Timeline* stream, double ns, void (*function)(void*), void* data) {
    host_ns += 20'000;
    return enqueue(stream, [=] {
        function(data);
        return ns;
    });
}

int cuLaunchKernel(Kernel* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, unsigned y,
                   unsigned z, unsigned shared_bytes, Timeline* stream, void** arguments, void** /*extra*/) {
    if (grid_x == 0 || grid_y == 0 || grid_z == 0 || x * y * z > 512 || shared_bytes > kernel->most_shared_bytes) {
        return invalid_value;
    }
    if (const char* report = std::getenv("MOCK_CUDA_REPORT")) {
        append_to("ACLBENCH_SANITIZER_LOG", {std::istreambuf_iterator<char>(std::ifstream(report).rdbuf()), {}});
    }
    if (kernel->code == nullptr) {
        return sticky_error;
    }
    host_ns += 20'000;
    return enqueue(stream, [=, kept = kernel->code->keep(arguments)] {
        const double ns = run_grid(*kernel->code, kept, {grid_x, grid_y, grid_z}, {x, y, z});
        std::free(static_cast<void*>(kept));
        return ns;
    });
}
}
