#include "planted.h"

View view_of(const aclbench_pack* pack, const char* name) {
    const int index = aclbench_tensor_index(pack->problem, name);
    View view = {.buffer = NULL};
    if (index >= 0) {
        view.t = *pack->problem->tensors[index];
        view.buffer = pack->buffers[index];
    }
    return view;
}

int64_t index_at(const View* view, const int64_t* shape, int axes, int64_t position) {
    int64_t index = view->t.offset;
    for (int axis = axes - 1; axis >= 0; --axis) {
        index += position % shape[axis] * view->t.strides[axis];
        position /= shape[axis];
    }
    return index;
}

int64_t broadcast_index(const View* view, const View* dst, int64_t position) {
    int64_t index = view->t.offset;
    for (int axis = view->t.rank - 1; axis >= 0; --axis) {
        const int64_t extent = dst->t.shape[axis + dst->t.rank - view->t.rank];
        index += view->t.shape[axis] > 1 ? position % extent * view->t.strides[axis] : 0;
        position /= extent;
    }
    return index;
}

bool is_contiguous(const aclbench_tensor* tensor) {
    int64_t expected = 1;
    for (int axis = tensor->rank - 1; axis >= 0; --axis) {
        if (tensor->shape[axis] > 1 && tensor->strides[axis] != expected) {
            return false;
        }
        expected *= tensor->shape[axis];
    }
    return true;
}

double scale_of(const View* view, int64_t channel) {
    return view->t.scale_count == 0 ? 1 : view->t.scales[view->t.scale_count > 1 ? channel : 0];
}

double round_to_bits(double value, int bits) {
    const double spread = value * (double)((1ULL << (53 - bits)) + 1); /* Veltkamp's splitting. */
    return isfinite(spread) && value != 0 ? spread - (spread - value) : value;
}

typedef union {
    float value;
    uint32_t bits;
} Float;

static float from_half(uint16_t half) {
    const uint32_t magnitude = half & 0x7fffU;
    Float wide = {.bits = magnitude << 13 | (magnitude >= 0x7c00 ? 0x7f800000 : 0)};
    wide.value = magnitude < 0x400 ? (float)magnitude * 0x1p-24F : wide.value * 0x1p112F;
    return half >> 15 ? -wide.value : wide.value;
}

static uint16_t to_half(double value) {
    const double magnitude = fabs(value);
    const Float normal = {.value = (float)(round_to_bits(magnitude, 11) * 0x1p-112)};
    const bool overflows = magnitude >= 65520 && !planted("half_store_wraps");
    const uint32_t bits = isnan(value)          ? 0x7e00
                          : isinf(value)        ? 0x7c00
                          : overflows           ? (planted("half_store_saturates") ? 0x7bff : 0x7c00)
                          : magnitude < 0x1p-14 ? (uint32_t)nearbyint(magnitude * 0x1p24)
                                                : normal.bits >> 13;
    return (uint16_t)(bits | (signbit(value) ? 0x8000 : 0));
}

static uint16_t to_bf16(double value) {
    const double rounded = fabs(value) < 0x1p-126 ? nearbyint(value * 0x1p133) * 0x1p-133 : round_to_bits(value, 8);
    return (uint16_t)((Float){.value = (float)rounded}.bits >> 16);
}

double load_narrow(const View* view, int64_t index) {
    const void* at = view->buffer + index * view->t.item_size;
    switch (view->t.dtype) {
        case ACLBENCH_F16:
            return from_half(*(const uint16_t*)at);
        case ACLBENCH_BF16:
            return (Float){.bits = (uint32_t)(*(const uint16_t*)at) << 16}.value;
        case ACLBENCH_S32:
            return *(const int32_t*)at;
        case ACLBENCH_QASYMM8:
        case ACLBENCH_U8:
            return *(const uint8_t*)at - view->t.zero_point;
        default:
            return *(const int8_t*)at - view->t.zero_point;
    }
}

void store(const View* view, int64_t index, double value) {
    void* at = view->buffer + index * view->t.item_size;
    switch (view->t.dtype) {
        case ACLBENCH_F32:
            *(float*)at = (float)value;
            break;
        case ACLBENCH_F16:
            *(uint16_t*)at = to_half(value);
            break;
        case ACLBENCH_BF16:
            *(uint16_t*)at = to_bf16(value);
            break;
        case ACLBENCH_QASYMM8:
        case ACLBENCH_U8:
            *(uint8_t*)at = (uint8_t)fmin(fmax(nearbyint(value) + view->t.zero_point, 0), 255);
            break;
        default:
            *(int8_t*)at = (int8_t)fmin(fmax(nearbyint(value) + view->t.zero_point, -128), 127);
    }
}
