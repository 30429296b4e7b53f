#include "worker/patch.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <set>

#include "base/text.h"
#include "check/kept_inputs.h"
#include "check/strided.h"
#include "op/schema.h"

namespace aclbench {
namespace {

/// Floats stand out from ordinary data, so that even a maximum or a long sum changes. Integers take any value.
Bytes far_values(DType dtype, int64_t count, Random& random) {
    std::vector<double> values(count);
    for (double& value : values) {
        value = is_float(dtype) ? (random.chance(0.5) ? 8 : -8) * (1 + random.unit())
                                : lowest_value(dtype) + (highest_value(dtype) - lowest_value(dtype)) * random.unit();
    }
    Bytes stored(count * item_size(dtype));
    encode(dtype, values.data(), count, stored.data());
    return stored;
}

/// How far a new value may lie from an old one: a few steps of the type, and enough for a sum of floats to change.
double reach_of(DType dtype, double value) {
    return is_float(dtype) ? value * std::max(0x1p-12, std::ldexp(4.0, 1 - precision_bits(dtype)))
                           : std::max(3.0, std::fabs(value) * 0x1p-20);
}

/// A float that is zero, infinite or NaN stays so.
Bytes nearby_values(DType dtype, const std::byte* stored, int64_t count, Random& random) {
    std::vector<double> values(count);
    decode(dtype, stored, count, values.data());
    for (double& value : values) {
        value += random.unit() * reach_of(dtype, value);
    }
    Bytes moved(count * item_size(dtype));
    encode(dtype, values.data(), count, moved.data());
    return moved;
}

/// The chance that two elements are so close that nearby values could change their order. It is the larger of the
/// chances for neighbours and for any two.
double chance_of_close_values(const TensorDesc& tensor, const std::byte* logical, Random& random) {
    constexpr int pairs = 1024;
    const int64_t count = tensor.count();
    const auto are_close = [&](int64_t position, int64_t distance) {
        double first = 0;
        double second = 0;
        decode(tensor.dtype, logical + position * tensor.item_bytes(), 1, &first);
        decode(tensor.dtype, logical + (position + distance) % count * tensor.item_bytes(), 1, &second);
        return first == second || std::fabs(first - second) <= std::fabs(reach_of(tensor.dtype, first));
    };
    int neighbours = 0;
    int any = 0;
    for (int pair = 0; pair < pairs; ++pair) {
        const int64_t position = random.between(0, count - 1);
        neighbours += are_close(position, 1) ? 1 : 0;
        any += are_close(position, random.between(1, std::max<int64_t>(count - 1, 1))) ? 1 : 0;
    }
    return static_cast<double>(std::max(neighbours, any)) / pairs;
}

void append(Bytes& bytes, const Bytes& more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
}

}  // namespace

ElementSample::ElementSample(StagedTensor& tensor, const std::vector<int64_t>& positions) : tensor_(&tensor) {
    const TensorDesc& desc = tensor.desc();
    const Dims shape = desc.item_shape();
    std::set<int64_t> taken;
    for (const int64_t position : positions) {
        const int64_t index = desc.index_of(coordinates_of(position, shape));
        if (!desc.is_view || taken.insert(index).second) {
            positions_.push_back(position);
            offsets_.push_back(offset_of(index));
        }
    }
}

int64_t ElementSample::offset_of(int64_t index) const {
    return index * tensor_->desc().item_bytes() + block_scale_offset(tensor_->desc().dtype);
}

ElementSample ElementSample::spread(StagedTensor& tensor, int64_t most, Random& random) {
    const int64_t count = tensor.desc().items();
    const int64_t parts = std::min(count, most);
    std::vector<int64_t> positions(parts);
    for (int64_t part = 0; part < parts; ++part) {
        positions[part] = random.between(count * part / parts, count * (part + 1) / parts - 1);
    }
    return {tensor, positions};
}

Bytes ElementSample::read() const {
    const int64_t item = item_size(dtype());
    Bytes values(size() * item);
    const std::byte* memory = tensor_->buffer().map(Buffer::Access::read);
    for (int64_t index = size(); index-- > 0;) {  // Work that is still going on most likely reaches the end last.
        std::memcpy(&values[index * item], memory + offsets_[index], item);
    }
    tensor_->buffer().unmap();
    return values;
}

Bytes ElementSample::pick(const std::byte* logical) const {
    const int64_t item = item_size(dtype());
    Bytes values(size() * item);
    for (int64_t index = 0; index < size(); ++index) {
        std::memcpy(&values[index * item], logical + offset_of(positions_[index]), item);
    }
    return values;
}

Patch::Patch(Device& device, Meter& meter, const ElementSample& elements, int64_t versions)
    : offsets_(elements.offsets()) {
    const int64_t count = elements.size();
    const int64_t item = item_size(elements.dtype());
    const auto start_of = [&](int64_t version) { return count * (int64_t{sizeof(int64_t)} + version * item); };
    table_ = device.allocate({start_of(versions), sizeof(int64_t)});
    for (int64_t version = 0; version < versions; ++version) {
        writes_.push_back(
            meter.workloads().scatter(*table_, start_of(version), elements.tensor().buffer(), count, item));
    }
}

void Patch::load(const Bytes& values) {
    const std::span<const std::byte> offsets = std::as_bytes(std::span(offsets_));
    std::byte* memory = table_->map(Buffer::Access::overwrite);
    std::copy(values.begin(), values.end(), std::copy(offsets.begin(), offsets.end(), memory));
    table_->unmap();
}

InputChanges::InputChanges(Device& device, Meter& meter, KernelFixture& fixture, int64_t most, int64_t trial_versions,
                           Random& random)
    : trial_versions_(trial_versions) {
    const std::vector<TensorDesc>& tensors = fixture.problem().tensors;
    for (size_t index = 0; index < tensors.size(); ++index) {
        // Another value would put an index out of range, or make it a duplicate.
        if (tensors[index].role != Role::input || tensors[index].count() == 0 ||
            spec_of(fixture.data().op(), tensors[index]).holds_indices() ||
            keeps_its_data(fixture.data().op(), fixture.problem(), index)) {
            continue;
        }
        const ElementSample elements = ElementSample::spread(fixture.staged(index), most, random);
        const Bytes staged_values = elements.pick(fixture.staged_elements(index));
        const Bytes altered_values = far_values(elements.dtype(), elements.size(), random);
        // A kernel may rightly be quicker on a constant, on zeros or on sorted data, and any change would end that.
        const double close = is_block_type(tensors[index].dtype)
                                 ? 0
                                 : chance_of_close_values(tensors[index], fixture.staged_elements(index), random);
        Bytes fixed_values = staged_values;
        append(fixed_values, altered_values);
        append(fixed_values, close < 0.06 ? staged_values : altered_values);
        const bool order_may_change = close > 0.005 || item_size(elements.dtype()) < 4;
        misprediction_ns_ += static_cast<double>(elements.size()) * (order_may_change ? 25 : 4);

        inputs_.push_back(
            {index, elements, Patch(device, meter, elements, trial + trial_versions), std::move(fixed_values)});
        inputs_.back().patch.load(inputs_.back().fixed_values);
    }
}

void InputChanges::draw_trial(bool is_new, Random& random) {
    for (Input& input : inputs_) {
        const DType dtype = input.elements.dtype();
        const int64_t count = input.elements.size();
        const Bytes same(input.fixed_values.begin() + control * count * item_size(dtype), input.fixed_values.end());
        Bytes values = input.fixed_values;
        for (int64_t version = 0; version < trial_versions_; ++version) {
            // They are drawn for the control too, so that both kinds of trial follow the same work.
            const Bytes moved = nearby_values(dtype, same.data(), count, random);
            append(values, is_new ? moved : same);
        }
        input.patch.load(values);
    }
}

void InputChanges::write(int64_t version) const {
    for (const Input& input : inputs_) {
        input.patch.write(version);
    }
}

Bytes InputChanges::altered_elements(const KernelFixture& fixture, size_t index) const {
    const TensorDesc& tensor = fixture.problem().tensors[index];
    Bytes elements(fixture.staged_elements(index), fixture.staged_elements(index) + tensor.dense_bytes());
    const auto input =
        std::find_if(inputs_.begin(), inputs_.end(), [&](const Input& each) { return each.index == index; });
    if (input == inputs_.end()) {
        return elements;
    }
    const int64_t item = item_size(input->elements.dtype());
    // Under a view, several positions may share a place in the buffer.
    std::map<int64_t, const std::byte*> values;
    for (int64_t each = 0; each < input->elements.size(); ++each) {
        values[input->elements.offsets()[each]] =
            &input->fixed_values[(altered * input->elements.size() + each) * item];
    }
    for_each_element(tensor, [&](int64_t position, int64_t place) {
        if (const auto value = values.find(input->elements.offset_of(place)); value != values.end()) {
            std::memcpy(&elements[input->elements.offset_of(position)], value->second, item);
        }
    });
    return elements;
}

std::string InputChanges::describe() const {
    int64_t count = 0;
    for (const Input& input : inputs_) {
        count += input.elements.size();
    }
    return plural(count, "input element");
}

}  // namespace aclbench
