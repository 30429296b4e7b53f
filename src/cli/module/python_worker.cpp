// What the package's kernels/library.py calls, to make a worker of the interpreter.

#include "backend/python/interpreter.h"
#include "backend/python/python_kernel.h"
#include "base/installation.h"
#include "ops/catalogue.h"
#include "worker/worker.h"

using aclbench::python::Callbacks;

extern "C" {

[[noreturn]] void aclbench_serve(const char* program, decltype(Callbacks::ask) ask, decltype(Callbacks::step) step) {
    aclbench::set_program_path(program);
    aclbench::python::attach_interpreter({ask, step});
    aclbench::serve_supervisor(aclbench::built_in_catalogue());
}

void* aclbench_borrow(void* address, int64_t bytes, int cuda_device) {
    return aclbench::python::borrow_memory(address, bytes, cuda_device);
}

/// Null makes the caller use its framework's memory, whose allocator then reports any shortage or lost device.
void* aclbench_allocate(const char* dtype, int64_t elements, int cuda_device) {
    try {
        return aclbench::python::allocate_guarded_memory(aclbench::parse_dtype(dtype).value_or(aclbench::DType::u8),
                                                         elements, cuda_device);
    } catch (const std::exception&) {
        return nullptr;
    }
}
}
