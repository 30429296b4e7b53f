#include "worker/model_service.h"

#include <algorithm>

#include "check/strided.h"
#include "device/accelerator/launch_limits.h"
#include "device/devices.h"
#include "measure/threads.h"
#include "op/launcher.h"

namespace aclbench {
namespace {

/// A NaN in every float type, so a kernel that reads what nobody wrote gives a wrong result.
constexpr std::byte unwritten{0xff};

}  // namespace

Device& ModelService::device(size_t index) {
    if (!devices_[index]) {
        const CallMark call(activity_, Activity::Call::set_up);
        std::vector<int> threads;
        note_new_threads(threads, [&] { devices_[index] = open_device(model_.devices[index]); });
        if (const DeviceInfo& info = devices_[index]->info(); info.kind == DeviceInfo::Kind::cpu) {
            spread_over_processors(threads, info.compute_units);
        }
    }
    return *devices_[index];
}

WorkerContext& ModelService::context_of(size_t backend) {
    OpenBackend& open = backends_[backend];
    if (!open.context) {
        Device& own = device(model_.backends[backend].device);
        const CallMark call(activity_, Activity::Call::set_up);
        open.backend = load_backend(model_.backends[backend].spec, catalogue_);
        open.backend->set_up(own);
        open.context.emplace(WorkerContext{*open.backend, own, scheduler_, activity_});
    }
    return *open.context;
}

void ModelService::release_backends() {
    steps_.clear();
    const CallMark call(activity_, Activity::Call::release);
    backends_.clear();
}

void ModelService::fill(size_t buffer, std::byte value) {
    std::fill_n(buffers_[buffer]->map(Buffer::Access::overwrite), model_.plan.buffers[buffer].request.bytes, value);
    buffers_[buffer]->unmap();
}

Buffer& ModelService::buffer_of(size_t slot) {
    const Slot& held = model_.plan.slots[slot];
    if (!buffers_[held.buffer]) {
        buffers_[held.buffer] = device(held.device).allocate(model_.plan.buffers[held.buffer].request);
        if (!held.is_given) {
            fill(held.buffer, held.has_zero_tail ? std::byte{0} : unwritten);
        }
    }
    return *buffers_[held.buffer];
}

void ModelService::free_buffer_of(size_t slot) {
    if (std::unique_ptr<Buffer> buffer = std::move(buffers_[model_.plan.slots[slot].buffer])) {
        buffer->discard();  // Its pages would otherwise wait in a pool.
    }
}

void ModelService::write(size_t slot) {
    const Slot& held = model_.plan.slots[slot];
    const std::byte* items = data_.reserve(held.desc.dense_bytes());
    Buffer& buffer = buffer_of(slot);
    std::byte* memory = buffer.map(Buffer::Access::overwrite);
    if (held.desc.buffer_bytes() > held.desc.dense_bytes()) {
        std::fill_n(memory, held.desc.buffer_bytes(), held.has_zero_tail ? std::byte{0} : unwritten);
    }
    scatter(held.desc, items, memory);
    buffer.unmap();
}

Items ModelService::read(size_t slot) {
    const TensorDesc& tensor = model_.plan.slots[slot].desc;
    Items items(tensor.dense_bytes());
    Buffer& buffer = buffer_of(slot);
    gather(tensor, buffer.map(Buffer::Access::read), items.data());
    buffer.unmap();
    return items;
}

void ModelService::bind_node(const PlanStep& step, BoundStep& bound) {
    const ModelNode& node = model_.nodes[step.node];
    WorkerContext& context = context_of(node.backend);
    Job job = node.job;
    adopt_own_formats(context.backend, *catalogue_.find(job.problem.op)->op, job.problem);
    bound.node = std::make_unique<ConfiguredKernel>(context, job);
    const Requirements& needs = bound.node->requirements;
    for (const std::vector<size_t>* slots : {&step.inputs, &step.outputs}) {
        for (const size_t slot : *slots) {
            const TensorDesc& tensor = bound.node->problem.tensors[bound.pack.tensors.size()];
            if (tensor.count() > 0 && tensor.buffer_bytes() != model_.plan.slots[slot].desc.buffer_bytes()) {
                throw std::runtime_error("the padding that it asks for changes from one configure to the next");
            }
            bound.pack.tensors.push_back({&tensor, buffer_of(slot).handle()});
        }
    }
    if (needs.workspace_bytes > 0) {
        bound.workspace = context.device.allocate({.bytes = needs.workspace_bytes,
                                                   .alignment = std::max<int64_t>(64, needs.alignment),
                                                   .readable_after = needs.liberties.overread_bytes});
        bound.pack.workspace = bound.workspace->handle();
    }
    if (node.prepares_each_time) {
        return;
    }
    const CallMark call(activity_, Activity::Call::prepare);
    bound.node->kernel->prepare(bound.pack);
    context.device.finish();
    for (const size_t input : needs.packed_inputs) {
        if (bound.node->problem.tensors[input].role == Role::constant) {
            free_buffer_of(step.inputs[input]);
            bound.pack.tensors[input].buffer = nullptr;
        }
    }
}

void ModelService::bind_copy(const PlanStep& step, BoundStep& bound) {
    const Slot& from = model_.plan.slots[step.inputs[0]];
    const TensorDesc& to = model_.plan.slots[step.outputs[0]].desc;
    // The dense side takes the other's shape and type, since a view may lie between the two.
    const bool from_dense = from.desc.shape != to.shape || from.desc.dtype != to.dtype;
    bound.conversion = std::make_unique<TensorConversion>(
        TensorConversion{from_dense ? TensorDesc::dense("", Role::input, to.dtype, to.shape) : from.desc, to});
    bound.pack.tensors = {{&bound.conversion->from, buffer_of(step.inputs[0]).handle()},
                          {&bound.conversion->to, buffer_of(step.outputs[0]).handle()}};
    Device& own = device(from.device);
    const CallMark call(activity_, Activity::Call::configure);
    if (own.launcher() == nullptr) {
        bound.copy = catalogue_.cpu_conversion(*bound.conversion);
    } else {
        bound.copy = instantiate_to_fit(own, [&](const Device& limited) {
            return LaunchPlan{own.info().api == DeviceApi::cuda
                                  ? catalogue_.cuda_copy(*bound.conversion)
                                  : catalogue_.opencl_conversion(*bound.conversion, limited.info()),
                              {}};
        });
    }
    bound.copy_windows = plan_windows(bound.copy->requirements().grid, model_.threads, {});
}

void ModelService::unbind(size_t step) {
    BoundStep& bound = steps_[step];
    const PlanStep& planned = model_.plan.steps[step];
    for (size_t input = 0; bound.node && input < planned.inputs.size(); ++input) {
        if (bound.node->problem.tensors[input].role == Role::constant &&
            !model_.nodes[planned.node].prepares_each_time) {
            free_buffer_of(planned.inputs[input]);
        }
    }
    bound.node.reset();
    bound = {};
}

void ModelService::launch(size_t step) {
    const PlanStep& planned = model_.plan.steps[step];
    const BoundStep& bound = steps_[step];
    activity_.step = static_cast<int64_t>(step);
    const CallMark call(activity_, Activity::Call::first_run);
    if (bound.node) {
        if (model_.nodes[planned.node].prepares_each_time) {
            bound.node->kernel->prepare(bound.pack);
        }
        bound.node->launch(bound.pack);
    } else if (bound.copy) {
        scheduler_.run(*bound.copy, bound.pack, bound.copy_windows, model_.threads, Schedule::Strategy::fixed);
    } else if (const int64_t bytes = model_.plan.slots[planned.inputs[0]].desc.buffer_bytes(); bytes > 0) {
        Buffer& from = buffer_of(planned.inputs[0]);
        Buffer& to = buffer_of(planned.outputs[0]);
        if (from.host_address() != nullptr) {
            to.write(from.map(Buffer::Access::read), bytes);
            from.unmap();
        } else {
            from.read(to.map(Buffer::Access::overwrite), bytes);
            to.unmap();
        }
    }
}

void ModelService::finish_devices() {
    const CallMark call(activity_, Activity::Call::first_run);
    for (const std::unique_ptr<Device>& open : devices_) {
        if (open) {
            open->finish();
        }
    }
}

std::vector<double> ModelService::infer(const SampleRequest& request, int processor) {
    if (processor >= 0) {
        move_to_processor(processor);
    }
    const auto time_calls = [&](int64_t calls) {
        return device(host_device).time([&] {
            for (int64_t call = 0; call < calls; ++call) {
                for (size_t step = 0; step < steps_.size(); ++step) {
                    launch(step);
                }
                finish_devices();
            }
        });
    };
    time_calls(request.lead_in ? 1 : 0);
    std::vector<double> times(request.samples);
    std::ranges::generate(times, [&] { return time_calls(request.calls) / static_cast<double>(request.calls); });
    if (request.hands_over) {
        await_idle_threads();
    }
    return times;
}

std::vector<double> ModelService::profile() {
    std::vector<double> times;
    for (const PlanStep& step : model_.plan.steps) {
        const bool on_host = step.kind == PlanStep::Kind::transfer;
        Device& clock = device(on_host ? host_device : model_.plan.slots[step.outputs[0]].device);
        times.push_back(clock.time([&] { launch(times.size()); }));
    }
    return times;
}

int64_t ModelService::held_bytes() const {
    int64_t bytes = 0;
    for (const Slot& slot : model_.plan.slots) {
        bytes += slot.is_given && buffers_[slot.buffer] ? slot.desc.buffer_bytes() : 0;
    }
    for (const BoundStep& bound : steps_) {
        bytes += bound.node ? bound.node->requirements.workspace_bytes : 0;
    }
    return bytes;
}

Wire ModelService::answer(Wire& body) {
    const auto take_step = [&] { return static_cast<size_t>(activity_.step = body.get<int64_t>()); };
    switch (body.get<ModelAction>()) {
        case ModelAction::load:
            body.get(model_);
            devices_.resize(model_.devices.size());
            backends_.resize(model_.backends.size());
            buffers_.resize(model_.plan.buffers.size());
            steps_.resize(model_.plan.steps.size());
            break;
        case ModelAction::write:
            write(body.get<size_t>());
            data_.release_pages();
            break;
        case ModelAction::read:
            return Wire::of(Reply::done, read(body.get<size_t>()));
        case ModelAction::bind:
            if (const size_t step = take_step(); model_.plan.steps[step].kind == PlanStep::Kind::node) {
                bind_node(model_.plan.steps[step], steps_[step]);
            } else if (model_.plan.steps[step].kind == PlanStep::Kind::copy) {
                bind_copy(model_.plan.steps[step], steps_[step]);
            }
            break;
        case ModelAction::run:
            launch(take_step());
            finish_devices();
            break;
        case ModelAction::unbind:
            unbind(take_step());
            break;
        case ModelAction::infer: {
            const auto request = body.get<SampleRequest>();
            return Wire::of(Reply::done, infer(request, body.get<int>()));
        }
        case ModelAction::profile:
            return Wire::of(Reply::done, profile());
        case ModelAction::poison:
            for (size_t buffer = 0; buffer < buffers_.size(); ++buffer) {
                if (buffers_[buffer] && model_.plan.buffers[buffer].is_shared) {
                    fill(buffer, unwritten);
                }
            }
            break;
        case ModelAction::held:
            return Wire::of(Reply::done, held_bytes());
        case ModelAction::settle:
            await_idle_threads();
            break;
    }
    return Wire::of(Reply::done);
}

}  // namespace aclbench
