#include "backend/plugin/plugin_kernel.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "backend/plugin/c_problem.h"
#include "backend/plugin/plugin_call.h"

namespace aclbench {
namespace {

/// A pack for a plugin. `run` is timed, so the usual one needs no allocation.
class CPack {
public:
    CPack(const TensorPack& pack, const aclbench_problem* problem) {
        void** buffers = few_.data();
        if (pack.tensors.size() > few_.size()) {
            many_.resize(pack.tensors.size());
            buffers = many_.data();
        }
        for (size_t index = 0; index < pack.tensors.size(); ++index) {
            buffers[index] = pack[index].buffer;
        }
        view_ = {sizeof view_, problem, buffers, pack.workspace};
    }

    const aclbench_pack* get() const { return &view_; }

private:
    std::array<void*, 8> few_{};
    std::vector<void*> many_;
    aclbench_pack view_{};
};

void expect_sensible(bool holds, const char* rule) {
    if (!holds) {
        throw std::runtime_error(fmt::format("the plugin's configuration is wrong: {}", rule));
    }
}

class PluginKernel final : public Kernel {
public:
    PluginKernel(const aclbench_plugin& plugin, const Problem& problem, const Variant& variant,
                 std::vector<std::string> omitted_checks)
        : plugin_(plugin),
          variant_(variant),
          omitted_checks_(std::move(omitted_checks)),
          configured_(problem, variant),
          padding_(problem.tensors.size()) {
        config_.size = sizeof config_;
        config_.padding = padding_.data();
        config_.alignment = 1;
        std::fill_n(config_.grid, window_rank, 1);
        config_.min_cells_per_window = 1;
        config_.error_factor = 1;
        plan("configure", plugin_.configure);
    }
    PluginKernel(const PluginKernel&) = delete;
    PluginKernel& operator=(const PluginKernel&) = delete;
    ~PluginKernel() override { perform_cleanup("destroy", plugin_.destroy, config_.handle); }

    Requirements requirements() const override {
        Requirements needs;
        for (const aclbench_padding& sides : padding_) {
            expect_sensible(std::min({sides.left, sides.right, sides.top, sides.bottom, sides.offset}) >= 0,
                            "padding cannot be negative");
            needs.padding.push_back({sides.left, sides.right, sides.top, sides.bottom, sides.offset});
        }
        expect_sensible(config_.padding == padding_.data(), "write into `padding`; do not replace the pointer");
        expect_sensible(config_.workspace_bytes >= 0, "workspace_bytes cannot be negative");
        expect_sensible(config_.alignment >= 1 && (config_.alignment & (config_.alignment - 1)) == 0,
                        "alignment must be a power of two");
        expect_sensible(config_.overread_bytes >= 0, "overread_bytes cannot be negative");
        expect_sensible(config_.error_factor >= 1 && std::isfinite(config_.error_factor),
                        "error_factor must be finite and at least 1");
        expect_sensible(config_.accumulator == ACLBENCH_F32 || config_.accumulator == ACLBENCH_F16 ||
                            config_.accumulator == ACLBENCH_BF16 || config_.accumulator == ACLBENCH_F64,
                        "accumulator must be a float type");
        expect_sensible(is_rounding_type(static_cast<DType>(config_.input_rounding)),
                        "input_rounding must be ACLBENCH_TF32, ACLBENCH_F16, ACLBENCH_BF16 or ACLBENCH_Q8_0");
        int64_t cells = 1;
        for (int axis = 0; axis < window_rank; ++axis) {
            needs.grid.extents[axis] = config_.grid[axis];
            expect_sensible(config_.grid[axis] >= 1 && !__builtin_mul_overflow(cells, config_.grid[axis], &cells),
                            "each axis of the grid needs at least one cell, and their number must fit 64 bits");
        }
        needs.grid.min_cells_per_window = std::max<int64_t>(config_.min_cells_per_window, 1);
        needs.workspace_bytes = config_.workspace_bytes;
        needs.alignment = config_.alignment;
        needs.liberties = {config_.overread_bytes,
                           config_.padding_write != 0,
                           static_cast<DType>(config_.accumulator),
                           config_.error_factor,
                           config_.input_padding_write != 0,
                           config_.overlapping_writes != 0,
                           config_.zero_tail_lanes != 0,
                           static_cast<DType>(config_.input_rounding)};
        return needs;
    }

    void adopt_final(const Problem& problem) override {
        final_ = std::make_unique<CProblem>(problem, variant_);
        plan("adopt_final", plugin_.adopt_final);
    }

    void prepare(const TensorPack& pack) override {
        perform_step("prepare", plugin_.prepare, config_.handle, CPack(pack, current()).get());
    }

    void run(const TensorPack& pack, const Window& window, int thread) const override {
        aclbench_window box{sizeof box, {}, {}, thread};
        std::copy_n(window.begin.begin(), window_rank, box.begin);
        std::copy_n(window.end.begin(), window_rank, box.end);
        perform_step("run", plugin_.run, config_.handle, CPack(pack, current()).get(), &box);
    }

    std::vector<std::string> omitted_checks() const override { return omitted_checks_; }

private:
    const aclbench_problem* current() const { return final_ ? final_->get() : configured_.get(); }

    void plan(const char* step, aclbench_status (*function)(const aclbench_problem*, aclbench_config*)) {
        const aclbench_status status =
            function != nullptr ? call_plugin(step, function, current(), &config_) : ACLBENCH_OK;
        if (status == ACLBENCH_OK) {
            return;
        }
        if (config_.failure == ACLBENCH_UNSUPPORTED) {
            throw Refusal(status);
        }
        if (config_.failure == ACLBENCH_OUT_OF_MEMORY) {
            throw OutOfMemory(status);
        }
        throw std::runtime_error(fmt::format("the plugin's {} failed: {}", step, status));
    }

    const aclbench_plugin& plugin_;
    Variant variant_;
    std::vector<std::string> omitted_checks_;
    CProblem configured_;
    std::unique_ptr<CProblem> final_;
    std::vector<aclbench_padding> padding_;
    aclbench_config config_{};
};

}  // namespace

std::unique_ptr<Kernel> configure_plugin(const aclbench_plugin& plugin, const Problem& problem, const Variant& variant,
                                         const std::vector<std::string>& omitted_checks) {
    return std::make_unique<PluginKernel>(plugin, problem, variant, omitted_checks);
}

}  // namespace aclbench
