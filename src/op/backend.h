#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/status.h"
#include "op/device.h"
#include "op/kernel.h"
#include "op/opt_ins.h"

namespace aclbench {

/// A parameter that `tune` may search. The first value is the default for the problem at hand.
struct Tunable {
    std::string name;
    std::vector<int64_t> values;
};

/// One way in which a backend can run a problem.
struct Variant {
    std::string impl;
    /// Tunables' names to integers; one that is absent has its default.
    Value tuning = Value::mapping();
};

/// Everything under test is one of these, so the checker and the timer cannot tell kernels' origins apart.
class Backend {
public:
    virtual ~Backend() = default;

    // These three may be called at any time, and set nothing up.
    virtual std::string name() const = 0;
    virtual DeviceApi api() const = 0;
    /// If it refuses, nothing below is ever called.
    virtual Status supported() const { return {}; }

    /// Called once, before all that follows, with a device of its API that outlives it. Throws if it cannot use the
    /// device.
    virtual void set_up(Device& /*device*/) {}

    /// Of the library under test, if it is one and says.
    virtual std::string library_version() const { return {}; }

    /// Most preferred first; empty if it lacks the operator.
    virtual std::vector<std::string> implementations(const std::string& op) const = 0;
    /// It is asked about no problem that needs more.
    virtual OptIns opt_ins(const std::string& /*op*/) const { return {}; }
    /// The formats in which it wants a case's tensors, as a mapping of their names to tags. It is then asked about the
    /// problem in those formats. Throws Refusal if the case's own formats rule that out.
    virtual Value own_formats(const Problem& /*problem*/) const { return Value::mapping(); }
    /// On descriptors alone.
    virtual Status validate(const Problem& problem, const Variant& variant) const = 0;
    /// Whether an implementation that accepts the problem is a good default for it. If none is, the first that
    /// accepts it runs.
    virtual bool suits(const Problem& /*problem*/, const std::string& /*impl*/) const { return true; }
    /// Its `validate` claims to refuse broken descriptors, so it is offered some.
    virtual bool checks_descriptors() const { return false; }
    virtual std::vector<Tunable> tunables(const Problem& /*problem*/, const std::string& /*impl*/) const { return {}; }

    /// Throws Refusal for what `validate` refuses, or for a limit that only a built kernel shows; the case is then
    /// unsupported. InputError ends the run with exit status 2. Any other exception fails the case.
    virtual std::unique_ptr<Kernel> configure(const Problem& problem, const Variant& variant) = 0;
};

}  // namespace aclbench
