#pragma once

#include <functional>
#include <string>
#include <vector>

#include "op/operator.h"
#include "op/opt_ins.h"
#include "yaml/tree.h"

namespace aclbench::manifest {

/// A manifest's `accepts`: the values of case keys that the kernel claims.
class Claims {
public:
    /// `format` is the manifest's own key. Either node may be null. Throws InputError.
    Claims(const YamlNode* accepts, const YamlNode* format, const Operator& op);

    const OptIns& opt_ins() const { return opt_ins_; }
    /// See Backend::own_formats. Of several listed, it gives the first that agrees with the case.
    Value formats_for(const Problem& problem) const;

    /// Throws Refusal, naming the first key whose value is not claimed.
    void require_claimed(const Problem& problem) const;

    /// The tensors may have only the padding that the kernel asks for.
    bool only_unpadded() const { return only_unpadded_; }

    using Test = std::function<bool(const Problem&)>;

private:
    struct Claim {
        /// "dtype: [f32, f16]".
        std::string text;
        /// One for each value.
        std::vector<Test> tests;
    };

    void add(const YamlNode& key, const YamlNode& values, const Operator& op);
    void add_dtypes(const YamlNode& values, const Operator& op);
    void add_formats(const YamlNode& values, const Operator& op);

    OptIns opt_ins_;
    std::string formats_text_;
    std::vector<Claim> claims_;
    bool only_unpadded_ = false;
};

}  // namespace aclbench::manifest
