#include "backend/python/python_backend.h"

#include <algorithm>

#include "backend/python/function.h"
#include "backend/python/interpreter.h"
#include "backend/python/python_kernel.h"
#include "base/installation.h"
#include "op/user_operator.h"

namespace aclbench {
namespace python {
namespace {

/// Another harness's solution names no file of an operator, so it implements each one that it fits.
bool solves(const Value& solution, const Operator& op) {
    const Value* name = solution.find("name");
    return op.user && solution.at("kind").is_word(op.user->kind) &&
           (name == nullptr || name->is_word(op.name) || name->text() + "_definition" == op.name);
}

/// The backend is offered what any of its functions is. Each function then refuses the rest.
void add_opt_ins(const OptIns& own, OptIns& all) {
    const auto append = [](auto& to, const auto& from) { to.insert(to.end(), from.begin(), from.end()); };
    all.mixed_types |= own.mixed_types;
    all.formats |= own.formats;
    all.empty_tensors |= own.empty_tensors;
    all.late_padding |= own.late_padding;
    append(all.types, own.types);
    append(all.additions, own.additions);
    append(all.listed_formats, own.listed_formats);
    if (own.listed_dtypes.empty() || all.listed_dtypes.empty()) {
        all.listed_dtypes.clear();
    } else {
        append(all.listed_dtypes, own.listed_dtypes);
    }
}

class PythonBackend final : public Backend {
public:
    PythonBackend(Value file, const Catalogue& catalogue) : file_(std::move(file)) {
        for (const Value& declared : file_.at("kernels").list()) {
            const Value* solution = declared.find("solves");
            if (solution == nullptr) {
                functions_.emplace_back(declared, Function::operator_of(declared, catalogue));
                continue;
            }
            for (const std::string& name : catalogue.names()) {
                if (const Operator& op = *catalogue.find(name)->op; solves(*solution, op)) {
                    functions_.emplace_back(declared, op);
                }
            }
        }
    }

    std::string name() const override { return file_.at("name").text(); }
    DeviceApi api() const override { return file_.at("device").is_word("cuda") ? DeviceApi::cuda : DeviceApi::host; }
    std::string library_version() const override { return file_.at("library_version").text(); }
    bool is_interpreted() const { return file_.at("is_interpreted").boolean(); }
    void set_up(Device& device) override { device_ = &device; }

    std::vector<std::string> implementations(const std::string& op) const override {
        std::vector<std::string> names;
        for (const Function* function : functions_of(op)) {
            names.push_back(function->name());
        }
        return names;
    }

    OptIns opt_ins(const std::string& op) const override {
        const std::vector<const Function*> functions = functions_of(op);
        OptIns all = functions.empty() ? OptIns() : functions.front()->opt_ins();
        for (size_t index = 1; index < functions.size(); ++index) {
            add_opt_ins(functions[index]->opt_ins(), all);
        }
        return all;
    }

    /// Formats are fixed before an implementation is chosen. So a function's own apply only if it is the sole one.
    Value own_formats(const Problem& problem) const override {
        const std::vector<const Function*> functions = functions_of(problem.op);
        return functions.size() == 1 ? functions.front()->formats_for(problem) : Value::mapping();
    }

    Status validate(const Problem& problem, const Variant& variant) const override {
        return verdict_of([&] {
            const Function& function = function_for(problem, variant);
            function.require_accepted(problem, device_->info());
            Problem formatted = problem;
            apply_formats(function.formats_for(problem), formatted);
            require(formatted.tensors == problem.tensors,
                    "it takes only its own formats, which the case does not name");
        });
    }

    std::unique_ptr<Kernel> configure(const Problem& problem, const Variant& variant) override {
        require(validate(problem, variant));
        const Function& function = function_for(problem, variant);
        const int64_t cuda_device =
            api() == DeviceApi::cuda ? reinterpret_cast<intptr_t>(device_->native_handles().device) : -1;
        const int64_t cuda_stream = reinterpret_cast<intptr_t>(device_->native_handles().queue);
        return make_python_kernel(
            problem, function.requirements(problem, device_->info()),
            [this, &function, cuda_device, cuda_stream, configured = problem.tensors](const Problem& described) {
                require(function.opt_ins().late_padding || described.tensors == configured,
                        "accepts only padding_applied: before_configure");
                return function.describe_call(described, device_->info())
                    .set("cuda_device", cuda_device)
                    .set("cuda_stream", cuda_stream);
            });
    }

private:
    std::vector<const Function*> functions_of(const std::string& op) const {
        std::vector<const Function*> found;
        for (const Function& function : functions_) {
            if (function.op().name == op) {
                found.push_back(&function);
            }
        }
        return found;
    }

    const Function& function_for(const Problem& problem, const Variant& variant) const {
        const std::vector<const Function*> functions = functions_of(problem.op);
        const auto found = std::ranges::find(functions, variant.impl, &Function::name);
        require(found != functions.end(), "{} has no function '{}' for {}", name(), variant.impl, problem.op);
        return **found;
    }

    Value file_;
    std::vector<Function> functions_;
    Device* device_ = nullptr;
};

}  // namespace
}  // namespace python

std::string python_backend_file(const std::string& source) {
    return source == torch_backend_name ? module_folder() + "/python/torch_backend/backend.py" : source;
}

std::unique_ptr<Backend> load_python_backend(const std::string& source, const std::string& device,
                                             const Catalogue& catalogue) {
    Value file = python::ask("load", Value::mapping({{"path", python_backend_file(source)}, {"suffix", device}}));
    if (source == torch_backend_name) {
        file.set("name", source);
    }
    return std::make_unique<python::PythonBackend>(std::move(file), catalogue);
}

bool is_interpreted(const Backend& backend) {
    const auto* own = dynamic_cast<const python::PythonBackend*>(&backend);
    return own != nullptr && own->is_interpreted();
}

}  // namespace aclbench
