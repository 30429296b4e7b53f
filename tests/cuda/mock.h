// What the mock driver and the kernels that it runs know of each other.
#pragma once

struct MockIndex {
    unsigned x, y, z;
};

/// Of the thread that is running.
struct MockThread {
    MockIndex thread, block, block_size, grid_size;
    char* shared;
    /// Added to the time that the launch takes.
    double* sleep_ns;
    /// Waits for the block's other threads, or only for the warp's.
    void (*barrier)(bool warp_only);
};

struct MockKernel {
    const char* name;
    void* address;
    void (*run)(void** arguments);
    /// Copies the arguments, whose sizes only the kernel knows. The copy is freed with `free`.
    void** (*keep)(void** arguments);
    MockThread* current;
    bool has_barriers;
};
