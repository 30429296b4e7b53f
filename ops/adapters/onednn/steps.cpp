#include "onednn/steps.h"

// From libgomp. <omp.h> belongs to the compiler, and Clang's is a package of its own.
extern "C" void omp_set_num_threads(int count) noexcept;

namespace adapter::onednn {

Steps::Steps(const Problem& problem) : threads_(problem.threads), stream_(engine()) {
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
