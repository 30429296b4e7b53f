#include "onednn/steps.h"

#include <sched.h>

#include <algorithm>
#include <string>

// From libgomp. <omp.h> belongs to the compiler, and Clang's is a package of its own.
extern "C" void omp_set_num_threads(int count) noexcept;

namespace adapter::onednn {
namespace {

/// Only OpenMP can be told how many threads to use. Another runtime has a fixed number, which the case must match.
void require_threads_obeyed(int threads) {
    const unsigned runtime = dnnl::version()->cpu_runtime;
    cpu_set_t allowed{};
    if (runtime == DNNL_RUNTIME_TBB) {
        sched_getaffinity(0, sizeof allowed, &allowed);
    }
    const int taken = runtime == DNNL_RUNTIME_OMP ? threads : std::max(CPU_COUNT(&allowed), 1);
    if (threads != taken) {
        throw Unsupported(std::string("this oneDNN is built ") +
                          (runtime == DNNL_RUNTIME_TBB ? "on TBB" : "without threads") +
                          ", so it runs only with --threads " + std::to_string(taken));
    }
}

}  // namespace

Steps::Steps(const Problem& problem) : threads_(problem.threads), stream_(engine()) {
    require_threads_obeyed(threads_);
    omp_set_num_threads(threads_);
}

dnnl::memory Steps::view(const Tensor& tensor) {
    needs.zero_tail_lanes |= !tensor.blocks.empty();
    views_.push_back({tensor, dnnl::memory(own_layout(tensor), engine(), DNNL_MEMORY_NONE)});
    return views_.back().memory;
}

dnnl::memory Steps::input(const Tensor& tensor, const Desc& wanted) {
    dnnl::memory own = view(tensor);
    if (wanted == own.get_desc()) {
        return own;
    }
    dnnl::memory copy(wanted, engine());
    add_reorder(own, copy, tensor.is_constant ? When::prepare : When::run);
    return copy;
}

void Steps::add_with_output(const dnnl::primitive_desc_base& primitive, Arguments arguments, const Tensor& tensor,
                            const Desc& produced) {
    const dnnl::memory own = view(tensor);
    const bool in_own_layout = produced == own.get_desc();
    const dnnl::memory result = in_own_layout ? own : dnnl::memory(produced, engine());
    arguments[DNNL_ARG_DST] = result;
    add(primitive, std::move(arguments));
    if (!in_own_layout) {
        add_reorder(result, own);
    }
}

void Steps::add(const dnnl::primitive_desc_base& primitive, Arguments arguments, When when) {
    steps_.push_back({primitive, std::move(arguments), when});
}

void Steps::add_reorder(const dnnl::memory& from, const dnnl::memory& to, When when) {
    add(dnnl::reorder::primitive_desc(from, to), {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}}, when);
}

void Steps::configure() {
    for (Step& step : steps_) {
        step.primitive = dnnl::primitive(step.description.get());
    }
}

void Steps::prepare(const Pack& pack) {
    execute(pack, When::prepare);
}

void Steps::run(const Pack& pack) {
    execute(pack, When::run);
}

void Steps::execute(const Pack& pack, When when) {
    omp_set_num_threads(threads_);
    for (const View& view : views_) {
        view.memory.set_data_handle(pack.first_element(view.tensor));
    }
    for (const Step& step : steps_) {
        if (step.when == when) {
            step.primitive.execute(stream_, step.arguments);
        }
    }
    stream_.wait();
}

}  // namespace adapter::onednn
