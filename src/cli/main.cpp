#include <csignal>
#include <string_view>

#include "base/console.h"
#include "cli/command.h"
#include "ops/catalogue.h"
#include "sweep/keys.h"
#include "user/load.h"

// Each has a file of its own, NAME_command.cpp. `--help` lists them in this order.
// clang-format off
#define ACLBENCH_COMMANDS(COMMAND) \
    COMMAND(run) \
    COMMAND(hunt) \
    COMMAND(model) \
    COMMAND(tune) \
    COMMAND(list) \
    COMMAND(backends) \
    COMMAND(compare) \
    COMMAND(report) \
    COMMAND(import) \
    COMMAND(new) \
    COMMAND(worker) \
    /* end */
// clang-format on

namespace aclbench {
#define ACLBENCH_DECLARE(name) void add_##name##_command(CLI::App& program);
ACLBENCH_COMMANDS(ACLBENCH_DECLARE)

namespace {

void reserve_built_in_names() {
    std::vector<std::string> keys{"op", "exclude", "cases", "defaults", "version", "sweeps"};
    for (const Key& key : common_keys()) {
        keys.push_back(key.name);
    }
    reserve_names(keys, built_in_catalogue().names());
}

}  // namespace
}  // namespace aclbench

// NOLINTNEXTLINE(bugprone-exception-escape): run_program catches what commands throw.
int main(int argc, char** argv) {
    std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, which is reported as a full disk is.
    if (argc < 2 || std::string_view(argv[1]) != "worker") {  // A plugin expects the C library's own streams.
        aclbench::protect_standard_streams();
        aclbench::reserve_built_in_names();
    }
#define ACLBENCH_ADD(name) aclbench::add_##name##_command(program);
    return aclbench::run_program(argc, argv,
                                 []([[maybe_unused]] CLI::App& program) { ACLBENCH_COMMANDS(ACLBENCH_ADD) });
}
