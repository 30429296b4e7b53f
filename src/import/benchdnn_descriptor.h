#pragma once

#include <map>
#include <string>

#include "base/value.h"
#include "tensor/format.h"

// One problem of benchdnn, such as mb1ic64ih56oc64oh56kh3ph1n"name*3" or 7x12:12x5. These throw Refusal.

namespace aclbench {

struct Descriptor {
    std::map<std::string, int64_t> fields = {};
    /// Of a matmul's tensors. It has no fields then.
    std::vector<Dims> shapes = {};
    std::string name = {};
    int64_t count = 1;

    int64_t get(const std::string& field, int64_t fallback) const {
        return fields.contains(field) ? fields.at(field) : fallback;
    }
    /// Values that only repeat the defaults give no axis.
    bool has_axis(const std::string& axis) const;
};

Descriptor parse_descriptor(const std::string& word);

Value convolution_keys(const Descriptor& given);
/// Without the keys that `--alg` decides.
Value pooling_keys(const Descriptor& given);
Value inner_product_keys(const Descriptor& given);
/// `copies_operand` tells that the case has a copy of an operand where the problem broadcasts it.
Value matmul_keys(const Descriptor& given, bool& copies_operand);

}  // namespace aclbench
