#include "measure/host_loops.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "measure/host_loops_simd.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace aclbench::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Enough independent sums to fill every pipeline, and few enough to stay in registers.
constexpr int chains = HWY_ARCH_X86 ? 12 : 24;

/// Hides a number from the optimiser.
template <class Number>
HWY_INLINE Number opaque(Number number) {
    const volatile Number hidden = number;
    return hidden;
}

template <class Tag, class Step>
HWY_INLINE void run_chains(Tag tag, int64_t steps, Step step) {
    using Lane = hn::TFromD<Tag>;
    hn::Vec<Tag> sums[chains];
#pragma GCC unroll 24
    for (int chain = 0; chain < chains; ++chain) {
        sums[chain] = hn::Set(tag, opaque(static_cast<Lane>(chain + 1)));
    }
    for (int64_t done = 0; done < steps; ++done) {
#pragma GCC unroll 24
        for (int chain = 0; chain < chains; ++chain) {
            sums[chain] = step(sums[chain]);
        }
    }
#pragma GCC unroll 24
    for (int chain = 0; chain < chains; ++chain) {
        opaque(hn::GetLane(hn::SumOfLanes(tag, sums[chain])));
    }
}

double multiply_add_floats(int64_t steps) {
    const hn::ScalableTag<float> tag;
    const auto factor = hn::Set(tag, opaque(0.999F));
    const auto term = hn::Set(tag, opaque(0.37F));
    run_chains(tag, steps, [&](auto sum) HWY_ATTR { return hn::MulAdd(sum, factor, term); });
    return 2.0 * chains * static_cast<double>(hn::Lanes(tag) * steps);
}

double multiply_add_words(int64_t steps) {
    const hn::ScalableTag<int32_t> tag;
    const hn::ScalableTag<int16_t> words;
    const auto factor = hn::Set(words, opaque(int16_t{77}));
    run_chains(tag, steps, [&](auto sum) HWY_ATTR {
        auto other = hn::Zero(tag);
        const auto first = hn::ReorderWidenMulAccumulate(tag, hn::BitCast(words, sum), factor, sum, other);
        return hn::Add(first, other);
    });
    return 2.0 * chains * static_cast<double>(hn::Lanes(words) * steps);
}

/// Calls `visit(tag, index)` for each vector of 32-bit words, walking `Streams` equal parts side by side. A core keeps
/// more cache lines in flight that way.
template <int Streams, int PrefetchBytes, class Visit>
HWY_INLINE void walk(const uint32_t* words, int64_t bytes, Visit visit) {
    constexpr int64_t line = 16;
    const hn::CappedTag<uint32_t, line> tag;
    const int64_t part = bytes / 4 / Streams;
    for (int64_t start = 0; start < part; start += 2 * line) {
#pragma GCC unroll 4
        for (int stream = 0; stream < Streams; ++stream) {
#pragma GCC unroll 8
            for (size_t step = 0; step < 2 * line; step += hn::MaxLanes(tag)) {
                const int64_t index = stream * part + start + static_cast<int64_t>(step);
                if (PrefetchBytes > 0 && step % line == 0) {
                    hwy::Prefetch(words + index + PrefetchBytes / 4);
                }
                visit(tag, index);
            }
        }
    }
}

template <int Streams, int PrefetchBytes, bool PastCache>
void copy_stream(std::byte* from, std::byte* to, int64_t bytes) {
    const auto* source = reinterpret_cast<const uint32_t*>(from);
    auto* target = reinterpret_cast<uint32_t*>(to);
    walk<Streams, PrefetchBytes>(source, bytes, [&](auto tag, int64_t index) HWY_ATTR {
        if constexpr (PastCache) {
            hn::Stream(hn::Load(tag, source + index), tag, target + index);
        } else {
            hn::Store(hn::Load(tag, source + index), tag, target + index);
        }
    });
    if (PastCache) {
        hwy::FlushStream();
    }
}

template <int Streams, int PrefetchBytes>
void read_stream(std::byte* from, std::byte* /*to*/, int64_t bytes) {
    const auto* source = reinterpret_cast<const uint32_t*>(from);
    const hn::CappedTag<uint32_t, 16> whole;
    auto seen = hn::Zero(whole);
    walk<Streams, PrefetchBytes>(
        source, bytes, [&](auto tag, int64_t index) HWY_ATTR { seen = hn::Xor(seen, hn::Load(tag, source + index)); });
    opaque(hn::GetLane(hn::SumOfLanes(whole, seen)));
}

template <int Streams, bool PastCache>
void write_stream(std::byte* from, std::byte* /*to*/, int64_t bytes) {
    auto* words = reinterpret_cast<uint32_t*>(from);
    const auto pattern = hn::Iota(hn::CappedTag<uint32_t, 16>(), opaque(0x9e3779b9U));
    walk<Streams, 0>(words, bytes, [&](auto tag, int64_t index) HWY_ATTR {
        if constexpr (PastCache) {
            hn::Stream(pattern, tag, words + index);
        } else {
            hn::Store(pattern, tag, words + index);
        }
    });
    if (PastCache) {
        hwy::FlushStream();
    }
}

template <int Streams, int PrefetchBytes>
void update_stream(std::byte* from, std::byte* /*to*/, int64_t bytes) {
    auto* words = reinterpret_cast<uint32_t*>(from);
    walk<Streams, PrefetchBytes>(words, bytes, [&](auto tag, int64_t index) HWY_ATTR {
        hn::Store(hn::Not(hn::Load(tag, words + index)), tag, words + index);
    });
}

void add_vector_loops(bool integers, std::vector<ArithmeticLoop>* loops) {
    loops->push_back(multiply_add_floats);
    if (integers) {
        loops->push_back(multiply_add_words);
    }
}

void add_stream_loops(Traffic traffic, std::vector<StreamLoop>* loops) {
    if (traffic == Traffic::copy) {
        loops->insert(loops->end(), {copy_stream<1, 0, false>, copy_stream<4, 512, false>, copy_stream<1, 2048, true>,
                                     copy_stream<4, 512, true>});
    } else if (traffic == Traffic::read) {
        loops->insert(loops->end(), {read_stream<1, 0>, read_stream<4, 512>});
    } else if (traffic == Traffic::write) {
        loops->insert(loops->end(), {write_stream<1, false>, write_stream<4, false>, write_stream<1, true>});
    } else {
        loops->insert(loops->end(), {update_stream<1, 0>, update_stream<4, 512>});
    }
}

}  // namespace aclbench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench {
namespace {

HWY_EXPORT(add_vector_loops);
HWY_EXPORT(add_stream_loops);

/// Dispatching would crash where Highway recognises none of the targets that were built. If only one was, Highway is
/// not asked, because it prints a warning on an Arm core without the AES extension.
static void choose_a_target() {
    constexpr bool has_choice = HWY_TARGETS != HWY_STATIC_TARGET;
    if (has_choice && (hwy::SupportedTargets() & HWY_TARGETS) == 0) {
        hwy::GetChosenTarget().Update(HWY_STATIC_TARGET);
    }
}

#if HWY_ARCH_X86_64
// Dot products that libraries use and that Highway 1.0 lacks, on twelve sums of zeros.
#define ACLBENCH_DOT_LOOP(name, instruction, products)                                                                \
    __attribute__((target("avx512f"))) double name(int64_t steps) {                                                   \
        int64_t left = steps;                                                                                         \
        asm volatile("vzeroall\n1:\n.irp sum,0,1,2,3,4,5,6,7,8,9,10,11\n" instruction                                 \
                     " %%zmm12, %%zmm13, %%zmm\\sum\n.endr\ndec %0\njnz 1b\nvzeroupper"                               \
                     : "+r"(left)                                                                                     \
                     :                                                                                                \
                     : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", \
                       "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");                                                  \
        return 2.0 * 12 * (products) * static_cast<double>(steps);                                                    \
    }
ACLBENCH_DOT_LOOP(dot_bytes, "vpdpbusd", 64)
ACLBENCH_DOT_LOOP(dot_bfloats, "vdpbf16ps", 32)
#undef ACLBENCH_DOT_LOOP
#endif

}  // namespace

std::vector<ArithmeticLoop> arithmetic_loops(DType dtype) {
    std::vector<ArithmeticLoop> loops;
    choose_a_target();
    HWY_DYNAMIC_DISPATCH(add_vector_loops)(!is_float(dtype), &loops);
#if HWY_ARCH_X86_64
    if (item_size(dtype) == 1 && __builtin_cpu_supports("avx512vnni")) {
        loops.push_back(dot_bytes);
    }
    if (dtype == DType::bf16 && __builtin_cpu_supports("avx512bf16")) {
        loops.push_back(dot_bfloats);
    }
#endif
    return loops;
}

std::vector<StreamLoop> stream_loops(Traffic traffic) {
    std::vector<StreamLoop> loops;
    if (traffic == Traffic::copy) {
        loops.push_back([](std::byte* from, std::byte* to, int64_t bytes) { std::memcpy(to, from, bytes); });
    }
    choose_a_target();
    HWY_DYNAMIC_DISPATCH(add_stream_loops)(traffic, &loops);
    return loops;
}

void flush_cache_lines(const std::byte* first, int64_t bytes) {
    for (int64_t offset = 0; offset < bytes; offset += 64) {
        hwy::FlushCacheline(first + offset);
    }
}

}  // namespace aclbench
#endif
