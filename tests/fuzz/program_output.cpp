// What programs write: aclbench itself, compilers, sanitizers and Linux.

#include <filesystem>
#include <sstream>

#include "base/system_limits.h"
#include "device/cuda/compiler_text.h"
#include "device/cuda/device_code.h"
#include "device/cuda/sanitizer_log.h"
#include "device/host/processors.h"
#include "device/opencl/hopper_ptx.h"
#include "device/opencl/oclgrind_log.h"
#include "hunt/refusal_text.h"
#include "parsers.h"
#include "report/compare/comparison_output.h"
#include "report/merge.h"
#include "report/run_report.h"
#include "worker/wire.h"

namespace aclbench::fuzz {

void results(const std::string& input) {
    scratch_file("run/results.jsonl", input);
    report_run("run");
}

/// The parts are two runs.
void comparison(const std::string& input) {
    const std::vector<std::string> parts = parts_of(input, 2);
    scratch_file("base/results.jsonl", parts[0]);
    scratch_file("new/results.jsonl", parts[1]);
    RunComparison compared("base", "new", 0.05);
    compared.evaluate();
    render_markdown(describe_comparison(compared));
    write_comparison_json(compared, [](std::string_view /*text*/) {});
    std::filesystem::remove_all("merged");
    merge_runs({"base", "new"}, "merged", true);
}

/// The parts are the log and a program.
void oclgrind_log(const std::string& input) {
    const std::vector<std::string> parts = parts_of(input, 2);
    std::istringstream log(parts[0]);
    parse_oclgrind_log(log, {{"kernel.cl", parts[1], ""}});
}

void sanitizer_log(const std::string& input) {
    std::istringstream log(input);
    cuda::parse_sanitizer_log(log);
}

/// The parts are the source and the compiler's log.
void cuda_source(const std::string& input) {
    std::vector<std::string> parts = parts_of(input, 2);
    cuda::stand_in_headers(parts[0]);
    cuda::kernel_names(parts[0]);
    cuda::drop_failed_host_code(parts[0], parts[1]);
}

/// The parts are the options, the source, the compiler's log and a kernel's signature.
void cuda_compilation(const std::string& input) {
    const std::vector<std::string> parts = parts_of(input, 4);
    // The log names files that are then read, so it must not lead out of the working folder.
    require(("\n" + parts[2]).find("\n/") == std::string::npos && parts[2].find("..") == std::string::npos,
            "the log may name a file elsewhere");
    scratch_file("include/mine.h", "int f();");
    cuda::CompilerInput compiled{"kernel.cu", parts[1], {}, cuda::compiler_options(parts[0]), {}};
    cuda::may_include_users_files(compiled);
    cuda::take_in_failed_headers(compiled, parts[2]);
    cuda::BuiltKernel kernel;
    cuda::read_parameters(parts[3], kernel);
}

void ptx(const std::string& input) {
    with_hopper_lines(input);
}

void refusal(const std::string& input) {
    read_refusal(input);
}

void linux_files(const std::string& input) {
    const std::vector<std::string> parts = parts_of(input, 5);
    scratch_file("root/proc/cpuinfo", parts[0]);
    scratch_file("root/proc/self/cgroup", parts[1]);
    scratch_file("root/sys/fs/cgroup/job/memory.max", parts[2]);
    scratch_file("root/sys/fs/cgroup/job/memory.stat", parts[3]);
    scratch_file("root/sys/fs/cgroup/job/cpu.max", parts[4]);
    core_kinds({0, 1, 2}, "root");
    cgroup_memory_left("root");
    cgroup_processor_quota("root");
}

void worker_message(const std::string& input) {
    // Each of many nested lists may claim as many items as the message has bytes.
    constexpr size_t most_bytes = 1024;
    try {
        Wire(input.substr(0, most_bytes)).get<Value>();
    } catch (const std::runtime_error& cut_short) {
        throw Refusal(cut_short.what());
    }
}

}  // namespace aclbench::fuzz
