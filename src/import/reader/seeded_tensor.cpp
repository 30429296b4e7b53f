#include "import/reader/seeded_tensor.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "base/text.h"

namespace aclbench {
namespace {

using Use = SeededTensor::Use;

/// A quantizer maps the largest weight, about 3.3 deviations, to 127.
constexpr double byte_deviation = 38;
constexpr double quantized_bias_deviation = 2000;

double real_deviation(const SeededTensor& tensor) {
    return tensor.use == Use::weights
               ? std::sqrt(tensor.gain / static_cast<double>(std::max<int64_t>(tensor.fan_in, 1)))
           : tensor.use == Use::table || tensor.is_input ? 1
                                                         : 0.1;
}

double stored_deviation(DType dtype) {
    return item_size(dtype) == 1 ? byte_deviation : quantized_bias_deviation;
}

double middle_of(DType dtype) {
    return dtype == DType::u8 ? 128 : dtype == DType::u16 ? 32768 : 0;
}

/// Gives the element at a position.
using Source = std::function<double(int64_t)>;

Source scale_source(const SeededTensor& tensor, Random& random) {
    if (!tensor.factors.empty()) {
        return [first = tensor.factors[0](), second = tensor.factors[1]()](int64_t position) {
            return first[position % first.size()] * second[position % second.size()];
        };
    }
    const double typical =
        tensor.quantized ? real_deviation(*tensor.quantized) / stored_deviation(tensor.quantized->dtype) : 1.0 / 32;
    return [&random, typical](int64_t) { return typical * (0.8 + 0.4 * random.unit()); };
}

Source float_source(const SeededTensor& tensor, Random& random) {
    if (tensor.use == Use::scale) {
        return scale_source(tensor, random);
    }
    if (tensor.use == Use::positive || (tensor.use == Use::factor && !tensor.is_input)) {
        return [&random](int64_t) { return 0.8 + 0.4 * random.unit(); };
    }
    return [&random, deviation = real_deviation(tensor)](int64_t) { return deviation * random.normal(); };
}

Source integer_source(const SeededTensor& tensor, Random& random) {
    const bool is_quantized_data = tensor.dtype != DType::boolean && item_size(tensor.dtype) <= 2;
    if (is_quantized_data || (tensor.use == Use::bias && !tensor.is_input)) {
        return [&random, middle = middle_of(tensor.dtype), deviation = stored_deviation(tensor.dtype)](int64_t) {
            return middle + std::clamp(random.normal(), -3.3, 3.3) * deviation;
        };
    }
    // An integer that is no operand is most likely a mask or a count, and 1 suits both.
    const int64_t largest = tensor.use == Use::unknown || tensor.dtype == DType::boolean ? 1 : 9;
    return [&random, largest](int64_t) { return static_cast<double>(random.between(1, largest)); };
}

Source source_of(const SeededTensor& tensor, Random& random) {
    const std::string name = lowercase(tensor.name);
    const int64_t limit = std::max<int64_t>(tensor.limit, 1);
    if (tensor.is_input && !is_float(tensor.dtype) && name.find("position") != std::string::npos) {
        return [length = tensor.shape.empty() ? 1 : tensor.shape.back(), limit](int64_t position) {
            return static_cast<double>(position % length % limit);
        };
    }
    if (tensor.use == Use::indices) {
        return [&random, limit](int64_t) { return static_cast<double>(random.between(0, limit - 1)); };
    }
    if (tensor.use == Use::zero_point) {
        return [middle = middle_of(tensor.dtype)](int64_t) { return middle; };
    }
    if (tensor.is_input && name.find("mask") != std::string::npos) {
        return [](int64_t) { return 1.0; };
    }
    return is_float(tensor.dtype) ? float_source(tensor, random) : integer_source(tensor, random);
}

}  // namespace

Items SeededTensor::items() const {
    const int64_t count = element_count(shape);
    Items stored(count * item_size(dtype));
    Random random(hash_combine(seed, hash_bytes(name)));
    const Source source = source_of(*this, random);
    constexpr int64_t chunk = 4096;
    std::vector<double> numbers(chunk);
    for (int64_t first = 0; first < count; first += chunk) {
        const int64_t length = std::min(chunk, count - first);
        for (int64_t index = 0; index < length; ++index) {
            numbers[index] = source(first + index);
        }
        encode(dtype, numbers.data(), length, &stored[first * item_size(dtype)]);
    }
    return stored;
}

}  // namespace aclbench
