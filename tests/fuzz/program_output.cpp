// What programs write: aclbench itself, compilers, sanitizers and Linux.

#include <filesystem>
#include <sstream>

#include "base/system_limits.h"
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

}  // namespace aclbench::fuzz
