// Shows a crash, or an access outside a buffer, and lives to tell of it.
#pragma once

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <initializer_list>

/// Runs `action` in a child process.
template <typename Action>
void report_crash(const char* fault, Action action) {
    std::fflush(stdout);
    if (fork() == 0) {
        for (const int number : {SIGSEGV, SIGFPE}) {
            std::signal(number, [](int) { _exit(1); });
        }
        action();
        std::fflush(stdout);
        _exit(0);
    }
    int status = 0;
    wait(&status);
    std::printf("%s: %s\n", fault,
                WIFEXITED(status) ? (WEXITSTATUS(status) == 0 ? "absent" : "PRESENT") : "ended by another signal");
}

/// A page of zeros between two that cannot be touched.
inline char* guarded_page() {
    const size_t page = getpagesize();
    auto* pages = static_cast<char*>(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(pages + page, page, PROT_READ | PROT_WRITE);
    return pages + page;
}
