"""Groups of nodes as exporters spell them, and near misses. Each row has the operators that should be left."""

import math

import numpy

LOWEST = float(numpy.finfo("f4").min)
PATTERNS = {}


def pattern(name, left, build):
    PATTERNS[name] = left.split(), build


def of_input(name, left, function, *shape):
    pattern(name, left, lambda g: function(g.input(*(shape or (3, 40))) if name.startswith("norm") else
                                           g.given(3 * g.normal(*(shape or (3, 40)))), g))


ROOT = math.sqrt(2 / math.pi)
of_input("gelu", "gelu", lambda x, g: x * ((x / math.sqrt(2)).Erf() + 1.0) * 0.5)
of_input("gelu_keras", "gelu", lambda x, g: (0.5 * x) * (1.0 - (-x * math.sqrt(0.5)).Erf()))
of_input("gelu_of_a_sum", "add gelu", lambda x, g: (lambda y: y * (0.5 + 0.5 * (y / math.sqrt(2)).Erf()))(x + 1.0))
of_input("gelu_miss", "div erf add mul mul", lambda x, g: x * ((x / 1.4141).Erf() + 1.0) * 0.5)
of_input("gelu_of_two", "div erf add mul mul", lambda x, g: g.input(3, 40) * ((x / math.sqrt(2)).Erf() + 1.0) * 0.5)
of_input("gelu_tanh", "gelu_tanh", lambda x, g: 0.5 * x * (1.0 + (ROOT * (x + 0.044715 * x ** 3.0)).Tanh()))
of_input("gelu_fast", "gelu_tanh", lambda x, g: x * (0.5 * ((x * ROOT * (1.0 + 0.044715 * x * x)).Tanh() + 1.0)))
of_input("gelu_tanh_miss", "mul pow mul add mul tanh add mul",
         lambda x, g: 0.5 * x * (1.0 + (ROOT * (x + 0.0447 * x ** 3.0)).Tanh()))
of_input("silu", "silu", lambda x, g: x.Sigmoid() * x)
of_input("silu_by_exp", "silu", lambda x, g: x / (1.0 + (-x).Exp()))
of_input("silu_miss", "neg sigmoid mul", lambda x, g: (-x).Sigmoid() * x)
of_input("quick_gelu", "swish", lambda x, g: x * (1.702 * x).Sigmoid())
of_input("hard_swish", "hard_swish", lambda x, g: x * x.HardSigmoid(alpha=1 / 6))
of_input("hard_swish_keras", "hard_swish", lambda x, g: x * (x + 3.0).Clip(0.0, 6.0) * (1 / 6))
of_input("hard_swish_by_min", "hard_swish", lambda x, g: (x + 3.0).Relu().Min(6.0) / 6.0 * x)
of_input("hard_swish_miss", "hard_sigmoid mul", lambda x, g: x * x.HardSigmoid())


def mean(x, axes=(-1,)):
    return x.ReduceMean(axes=list(axes))


def layer_norm(x, g, axes=(-1,), root=lambda variance: (variance + 1e-2).Sqrt(), other=None):
    centred = x - mean(other or x, axes)
    return centred / root(mean(centred ** 2.0, axes))


def keras_norm(x, g):
    middle = mean(x)
    difference = x - middle
    factor = (mean(difference * difference) + 1e-3).Sqrt().Reciprocal() * g.normal(40)
    return x * factor + (g.normal(40) - middle * factor)


def keras_norm_as_batch_norm(x, g):
    middle = mean(x, (0, 2, 3))
    variance = (x - middle).ReduceSumSquare(axes=[0, 2, 3], keepdims=0) / 40.0
    made = x.BatchNormalization(numpy.ones(3, "f4"), numpy.zeros(3, "f4"), middle.Reshape([-1]), variance, epsilon=1e-3)
    return made.Reshape([3, 40]) * g.normal(40) + g.normal(40)


def flax_norm(x, g):
    middle = x.ReduceSum([-1], keepdims=0) / 40.0
    variance = ((x * x).ReduceSum([-1], keepdims=0) / 40.0 - middle * middle).Max(0.0)
    return (x - middle.Unsqueeze([-1])) * ((variance.Unsqueeze([-1]) + 1e-6) ** -0.5 * g.normal(40))


def half_rms_norm(g):
    g.float_type = "f2"
    x, scale = g.input(3, 40).Cast(to=1), g.normal(40)
    g.float_type = "f4"
    return scale * (x * (1.0 / (mean(x ** 2.0) + 1e-6).Sqrt())).Cast(to=10)


def group_norm(x, g):
    groups = x.Reshape([2, 3, -1]).InstanceNormalization(numpy.ones(3, "f4"), numpy.zeros(3, "f4"))
    return groups.Reshape([2, 6, 4, 5]) * g.normal(6, 1, 1) + g.normal(6, 1, 1)


of_input("norm", "layer", lambda x, g: layer_norm(x, g) * g.normal(40) + g.normal(40))
of_input("norm_of_a_sum", "add layer", lambda x, g: layer_norm(x + g.input(3, 40), g))
of_input("norm_of_two_axes", "layer", lambda x, g: layer_norm(x, g, (1, 2)) * g.normal(5), 2, 4, 5)
of_input("norm_keras", "layer", keras_norm)
of_input("norm_flax", "layer", flax_norm)
of_input("norm_rms", "rms", lambda x, g: g.normal(40) * (x * (1.0 / (mean(x ** 2.0) + 1e-2).Sqrt())))
of_input("norm_rms_by_sum", "rms", lambda x, g: x / ((x * x).ReduceSum([1]) / 40.0 + 1e-2).Sqrt())
pattern("norm_rms_f16", "rms", half_rms_norm)
of_input("norm_group", "group", group_norm, 2, 6, 4, 5)
of_input("norm_group_by_means", "group",
         lambda x, g: layer_norm(x.Reshape([2, 3, 40]), g).Reshape([2, 6, 4, 5]) * g.normal(6, 1, 1), 2, 6, 4, 5)
of_input("norm_epsilon_outside", "mean sub square mean sqrt add div",
         lambda x, g: layer_norm(x, g, root=lambda variance: variance.Sqrt() + 1e-2))
of_input("norm_of_channels", "permute layer permute", lambda x, g: layer_norm(x, g, (1,)), 2, 6, 2, 3)
of_input("norm_of_axes_apart", "mean sub square mean add sqrt div", lambda x, g: layer_norm(x, g, (0, 2)), 3, 3, 3)
of_input("norm_keras_as_batch_norm", "layer", keras_norm_as_batch_norm, 1, 3, 40, 1)
of_input("norm_by_pooling", "rms", lambda x, g: x / ((x * x).GlobalAveragePool() + 1e-2).Sqrt(), 2, 3, 40)
of_input("norm_less_two_means", "mean mean sub sub square mean add sqrt div",
         lambda x, g: (x - mean(x) - mean(x)) / (mean(x ** 2.0) + 1e-2).Sqrt())
of_input("norm_other_mean", "mean sub rms", lambda x, g: layer_norm(x, g, other=g.input(3, 40)))
of_input("norm_across_rows", "square mean add sqrt div",
         lambda x, g: x / ((x ** 2.0).ReduceMean(axes=[1], keepdims=0) + 1e-2).Sqrt(), 6, 6)
of_input("norm_scaled_by_row", "rms mul", lambda x, g: x / (mean(x ** 2.0) + 1e-2).Sqrt() * g.normal(6, 1), 6, 6)


def conv(g, x=None, **attributes):
    return (x or g.input(2, 4, 6, 6)).Conv(g.normal(6, 4, 3, 3), **attributes)


def batch_norm(x, g):
    return x.BatchNormalization(g.normal(6), g.normal(6), g.normal(6), abs(g.normal(6)), epsilon=0.1)


pattern("conv_norm_relu", "conv2d", lambda g: batch_norm(conv(g), g).Relu())
pattern("conv_arithmetic", "conv2d", lambda g: (g.normal(6, 1, 1) - (conv(g) + 1.0) / 3.0).Clip(0.0, 6.0))
pattern("conv_relu_norm", "conv2d batch_norm", lambda g: batch_norm(conv(g).Relu(), g))
pattern("conv_scaled_by_column", "conv2d mul", lambda g: conv(g, pads=[1, 1, 1, 1]) * g.normal(6))
pattern("conv_read_twice", "conv2d relu add", lambda g: (lambda y: y.Relu() + y)(conv(g)))
pattern("conv_border", "conv2d",
        lambda g: conv(g, g.input(1, 4, 5, 5).Pad([0, 0, 1, 0, 0, 0, 2, 3]), pads=[1, 0, 0, 1]))
pattern("conv_border_of_ones", "pad conv2d", lambda g: conv(g, g.input(1, 4, 5, 5).Pad([0, 0, 1, 0, 0, 0, 2, 3], 1.0)))
pattern("conv_transpose_norm", "conv_transpose",
        lambda g: batch_norm(g.input(1, 4, 3, 3).ConvTranspose(g.normal(4, 3, 2, 2), group=2, strides=[2, 2]), g))
pattern("matmul_bias_scale", "matmul", lambda g: (g.normal(6) + g.input(2, 3, 4) @ g.normal(4, 6)) * g.normal(6))
pattern("matmul_bias_by_row", "matmul add", lambda g: g.input(6, 4) @ g.normal(4, 6) + g.normal(6, 1))
pattern("gemm_norm", "matmul", lambda g: batch_norm(g.input(3, 6).Gemm(g.normal(6, 6), g.normal(6), transB=1), g))
pattern("matmul_transposed", "matmul",
        lambda g: g.input(2, 3, 4, 5).Transpose(perm=[0, 1, 3, 2]) @ g.input(2, 3, 6, 4).Transpose(perm=[0, 1, 3, 2]))
pattern("matmul_batch_transposed", "permute matmul",
        lambda g: g.input(4, 4, 4).Transpose(perm=[1, 0, 2]) @ g.input(4, 4, 4))
pattern("permutes", "permute", lambda g: g.input(2, 6, 4).Transpose(perm=[2, 0, 1]).Reshape([8, 3, 2]).Transpose())
pattern("permutes_across", "permute permute", lambda g: g.input(2, 3).Transpose().Reshape([2, 3]).Transpose())


def attention(g, scores=lambda s: s / math.sqrt(8), weights=lambda s: s.Softmax(axis=-1), heads=lambda x: x, shared=4):
    q, k, v = g.input(2, 4, 6, 8), heads(g.input(2, shared, 6, 8)), heads(g.input(2, shared, 6, 8))
    return weights(scores(q @ k.Transpose(perm=[0, 1, 3, 2]))) @ v


def padding(g, hidden=LOWEST):
    return g.given(numpy.float32([[0, 0, 0, 0, hidden, hidden], [hidden] * 6]).reshape(2, 1, 1, 6))


def zeroed(scores):
    weights = scores.Softmax(axis=-1)
    return weights.IsNaN().Where(0.0, weights)


def prescaled(g):
    q, k, v = (g.input(2, 6, 4, 8) for _ in range(3))
    scores = (q.Transpose(perm=[0, 2, 1, 3]) * 0.6) @ (k.Transpose(perm=[0, 2, 3, 1]) * 0.6)
    return scores.Softmax(axis=3) @ v.Transpose(perm=[0, 2, 1, 3])


def with_joined_heads(g):
    scores = (g.input(8, 6, 8) @ g.input(8, 8, 6)).Reshape([2, 4, 6, 6]) + g.input(2, 1, 6, 6)
    return scores.Reshape([8, 6, 6]).Softmax(axis=-1) @ g.input(8, 6, 5)


def keras_attention(g):
    q, k, v = (g.input(2, 6, 4, 8) for _ in range(3))
    scores = k.Einsum(q * 0.3, equation="aecd,abcd->acbe") + padding(g)
    return scores.Softmax(axis=-1).Einsum(v, equation="acbe,aecd->abcd")


BELOW = numpy.tri(6, dtype=bool)
pattern("attention", "attention", attention)
pattern("attention_prescaled", "permute permute permute attention", prescaled)
pattern("attention_keras", "mul permute permute permute attention permute", keras_attention)
pattern("attention_padded", "attention", lambda g: attention(g, lambda s: padding(g) + s * 0.3))
pattern("attention_scaled_last", "mul attention", lambda g: attention(g, lambda s: (s + g.input(4, 6, 6)) * 0.3))
pattern("attention_causal", "causal", lambda g: attention(g, lambda s: g.node("Where", BELOW, s * 0.3, LOWEST)))
pattern("attention_not_causal", "attention", lambda g: attention(g, lambda s: g.node("Where", BELOW.T, s, LOWEST)))
pattern("attention_filled", "where attention",
        lambda g: attention(g, lambda s: g.given(g.normal(2, 1, 6, 6) > 0).Where(LOWEST, s)))
pattern("attention_filled_lightly", "matmul where softmax matmul",
        lambda g: attention(g, lambda s: g.given(g.normal(2, 1, 6, 6) > 0).Where(-5.0, s)))
pattern("attention_no_key_left", "attention max greater where",
        lambda g: attention(g, lambda s: s + padding(g, -math.inf), zeroed))
pattern("attention_joined_heads", "permute attention", with_joined_heads)
pattern("attention_grouped", "attention", lambda g: attention(
    g, heads=lambda x: x.Unsqueeze([2]).Expand([2, 2, 2, 6, 8]).Reshape([2, 4, 6, 8]), shared=2))
pattern("attention_heads_in_turn", "tile tile attention",
        lambda g: attention(g, heads=lambda x: x.Tile([1, 2, 1, 1]), shared=2))
pattern("attention_one_shared_head", "attention", lambda g: attention(g, lambda s: s + g.input(4, 6, 6), shared=1))
pattern("attention_over_queries", "matmul softmax matmul",
        lambda g: attention(g, lambda s: s, lambda s: s.Softmax(axis=2)))


def rope(g, table=lambda half: numpy.concatenate([half, half], -1), sign=lambda x: -x, angles=(5, 4)):
    x = g.input(2, 3, 5, 8)
    turned = sign(x.part(4, 99)).Concat(x.part(0, 4), axis=-1)
    return x * table(g.normal(*angles)) + turned * table(g.normal(*angles))


def rope_of_positions(g):
    angles = g.input(2, 1, 5, 4)
    angles, x = angles.Concat(angles, axis=-1), g.input(2, 3, 5, 8)
    return (-x.part(4, 8)).Concat(x.part(0, 4), axis=3) * angles.Sin() + angles.Cos() * x


def interleaved_rope(g):
    x = g.input(2, 5, 3, 8)
    turned = (-x.part(1, 8, step=2)).Unsqueeze([-1]).Concat(x.part(0, 8, step=2).Unsqueeze([-1]), axis=-1)
    return x * g.normal(5, 1, 4).repeat(2, -1) + turned.Reshape([2, 5, 3, 8]) * g.normal(5, 1, 4).repeat(2, -1)


def rope_by_halves(g, pairs=False, crossed=False):
    x, cos, sin = g.input(2, 3, 5, 8), g.constant(g.normal(5, 4)), g.constant(g.normal(5, 4))
    a, b = (x.Reshape([2, 3, 5, 4, 2]).Gather(i, axis=4) for i in (0, 1)) if pairs else x.Split(axis=-1, outputs=2)
    first, second = a * cos - b * sin, a * cos + b * sin if crossed else a * sin + b * cos
    return first.Unsqueeze([4]).Concat(second.Unsqueeze([4]), axis=4) if pairs else first.Concat(second, axis=-1)


UNFUSED_ROPE = "slice slice concat mul mul add"
pattern("rope", "rope", rope)
pattern("rope_heads_inside", "rope", lambda g: rope(g, angles=(3, 1, 4)))
pattern("rope_of_positions", "concat sin cos slice slice rope", rope_of_positions)
pattern("rope_interleaved", "rope", interleaved_rope)
pattern("rope_by_halves", "rope", rope_by_halves)
pattern("rope_by_pairs", "rope", lambda g: rope_by_halves(g, pairs=True))
pattern("rope_crossed", "slice slice mul mul sub mul mul add concat", lambda g: rope_by_halves(g, crossed=True))
pattern("rope_unequal_halves", UNFUSED_ROPE + " neg",
        lambda g: rope(g, lambda half: numpy.concatenate([half, -half], -1)))
pattern("rope_without_sign", UNFUSED_ROPE, lambda g: rope(g, sign=lambda x: x))


def stored(g, *shape, scale=0.05, zero=100):
    return g.given(g.random.integers(0, 256, shape).astype("u1")).DequantizeLinear(scale, numpy.uint8(zero))


def weights(g, *shape, axis=None, zero=0):
    count = () if axis is None else shape[axis]
    return g.node("DequantizeLinear", g.random.integers(-127, 128, shape).astype("i1"),
                  g.random.uniform(0.002, 0.004, count).astype("f4"), numpy.full(count, zero, "i1"), axis=axis or 0)


def quantized(x, scale=0.1, zero=120):
    return x.QuantizeLinear(scale, numpy.uint8(zero))


pattern("qdq_conv", "conv2d",
        lambda g: quantized(stored(g, 1, 4, 5, 5).Conv(weights(g, 6, 4, 3, 3, axis=0), g.normal(6)).Relu()))
pattern("qdq_conv_by_input_channel", "dequantize conv2d quantize",
        lambda g: quantized(stored(g, 1, 4, 5, 5).Conv(weights(g, 4, 4, 3, 3, axis=1))))
pattern("qdq_conv_lopsided", "dequantize conv2d quantize",
        lambda g: quantized(stored(g, 1, 4, 5, 5).Conv(weights(g, 6, 4, 3, 3, axis=0, zero=3))))
pattern("qdq_matmul", "matmul", lambda g: quantized(stored(g, 3, 9) @ weights(g, 9, 5, zero=-4)))
pattern("qdq_matmul_to_float", "matmul", lambda g: stored(g, 3, 9) @ weights(g, 9, 5))
pattern("qdq_matmul_by_column", "matmul dequantize quantize",
        lambda g: quantized(stored(g, 3, 9).Gemm(weights(g, 5, 9, axis=0), g.normal(5), transB=1)))
pattern("qdq_add", "add", lambda g: quantized(stored(g, 3, 9) + stored(g, 9, scale=0.03)))
pattern("qdq_average", "pool2d", lambda g: quantized(stored(g, 1, 4, 5, 5).GlobalAveragePool()))
pattern("qdq_maximum", "pool2d", lambda g: quantized(stored(g, 1, 4, 5, 5).MaxPool(kernel_shape=[2, 2]), 0.05, 100))
pattern("qdq_maximum_rescaled", "dequantize pool2d quantize",
        lambda g: quantized(stored(g, 1, 4, 5, 5).MaxPool(kernel_shape=[2, 2])))
pattern("qdq_reshape", "permute", lambda g: quantized(
    quantized(stored(g, 4, 6).Flatten(axis=0), 0.05, 100).DequantizeLinear(0.05, numpy.uint8(100))
    .Reshape([3, 8]).Transpose(), 0.05, 100))
