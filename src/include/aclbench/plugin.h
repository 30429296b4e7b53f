/* The interface between aclbench and a library under test. Plain C99, and nothing to link.
 *
 * A plugin is a shared library that defines aclbench_get_plugin(). Run it with `aclbench run --backend ./libmine.so`.
 * docs/reference/plugins.md is the manual, and `aclbench new plugin --op OP DIR` writes a working one.
 *
 * Compatibility: later versions only append fields and constants, and a zero in a new field always means what its
 * absence did. So a plugin keeps working with later releases, provided that its `validate` accepts only what it knows.
 */
#ifndef ACLBENCH_PLUGIN_H
#define ACLBENCH_PLUGIN_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN: this is C, whatever includes it. */

#define ACLBENCH_PLUGIN_VERSION 1
#define ACLBENCH_MAX_RANK 8
#define ACLBENCH_MAX_BLOCKS 4
#define ACLBENCH_GRID_RANK 3

/* ACLBENCH_OK, or a sentence that says why not. The harness copies it before that thread's next call. */
typedef const char* aclbench_status;
#define ACLBENCH_OK ((aclbench_status)0)

/* ---- What the harness tells a plugin ---- */

enum {
    ACLBENCH_F32,
    ACLBENCH_F16,
    ACLBENCH_BF16,
    ACLBENCH_QASYMM8,
    ACLBENCH_QASYMM8_SIGNED,
    ACLBENCH_U8,
    ACLBENCH_S8,
    ACLBENCH_QS8,
    ACLBENCH_U16,
    ACLBENCH_S16,
    ACLBENCH_QS16,
    ACLBENCH_U32,
    ACLBENCH_S32,
    ACLBENCH_U64,
    ACLBENCH_S64,
    ACLBENCH_F64,
    /* Only for a plugin that opts in: see `capabilities`. */
    ACLBENCH_BOOL,
    ACLBENCH_F8E4M3, /* It has no infinity. */
    ACLBENCH_F8E5M2,
    ACLBENCH_Q4_0, /* ggml's blocks of 32 elements. */
    ACLBENCH_Q8_0,
    ACLBENCH_TF32 = 63 /* Only for `input_rounding`. */
};

/* A constant input keeps its values from one `prepare` to the next, so it may be packed there. */
enum { ACLBENCH_INPUT, ACLBENCH_CONSTANT, ACLBENCH_OUTPUT };

/* In elements. `left` and `right` pad the innermost axis in memory, `top` and `bottom` the next. Never grows. */
typedef struct aclbench_padding {
    int64_t left, right, top, bottom, offset;
} aclbench_padding;

/* What a tensor holds and where each element lies. Axes are logical and outermost first, whatever the layout: images
 * N,C,H,W and weights O,I,H,W. Element (i, j, ...) is at buffer[offset + i * strides[0] + j * strides[1] + ...]. */
typedef struct aclbench_tensor {
    size_t size;      /* Of this struct, as the harness knows it. */
    const char* name; /* "src", "weights", "bias", "dst", ... */
    int32_t role;
    int32_t dtype;
    int32_t item_size; /* Bytes. */
    int32_t rank;
    int64_t shape[ACLBENCH_MAX_RANK];        /* 1 past the rank. */
    int64_t strides[ACLBENCH_MAX_RANK];      /* Elements; 0 past the rank. */
    int32_t memory_order[ACLBENCH_MAX_RANK]; /* The axes from outermost to innermost in memory: 0,2,3,1 for nhwc. */
    int64_t offset;
    int64_t count;            /* Logical elements. */
    int64_t span;             /* Elements in the buffer. */
    aclbench_padding padding; /* What the strides were made from; zeros under a view. */
    int32_t is_dense;         /* The elements follow each other in memory order, from index 0. */
    int32_t is_view; /* The user chose the strides: even the innermost may not be 1, and no padding is added. */
    /* real = scale * (stored - zero_point). No scale: not quantized. Several: one for each index of axis 0. */
    const float* scales;
    int32_t scale_count;
    int32_t zero_point;

    /* The elements in one item of `item_size` bytes. It is 1 unless the type is a block type, whose blocks run along
     * the innermost axis in memory. The strides, the offset, the span and the padding then count blocks. */
    int32_t item_length;
    int32_t is_scalar; /* It has no axes. Its rank and shape are those of a vector of one element all the same. */
    /* A oneDNN tag such as "aBcd4b", or "". A split axis has the stride between its blocks, `memory_order` is that of
     * the tag's first letters, and the padding counts whole blocks. aclbench_index() finds an element. */
    const char* format;
    int32_t block_count; /* The format's inner blocks, outermost first. */
    int32_t block_axes[ACLBENCH_MAX_BLOCKS];
    int64_t block_sizes[ACLBENCH_MAX_BLOCKS];
} aclbench_tensor;

enum { ACLBENCH_PARAM_INTEGER, ACLBENCH_PARAM_BOOLEAN, ACLBENCH_PARAM_REAL, ACLBENCH_PARAM_TEXT };

/* A resolved key: `stride_h`, `perm0`, `has_bias`, `alpha`, `layout`. Read it with the helpers below. */
typedef struct aclbench_param {
    size_t size;
    const char* name;
    int32_t kind;
    int64_t integer;  /* Integers and booleans. */
    double real;      /* Every kind but text. */
    const char* text; /* "" for other kinds. */
} aclbench_param;

/* One case, with no memory. One given to `configure` or `adopt_final` stays valid until that handle's `destroy`. */
typedef struct aclbench_problem {
    size_t size;
    const char* op;
    const char* impl; /* Which of the plugin's implementations is meant. */
    /* The inputs in the operator's order, then the outputs. An absent bias is left out. */
    const aclbench_tensor* const* tensors;
    const aclbench_param* const* params;
    const aclbench_param* const* tuning; /* Chosen values of `tunables`; one that is absent has its default. */
    int32_t tensor_count;
    int32_t param_count;
    int32_t tuning_count;
    int32_t in_place;         /* The first output shares the first input's buffer, strides and offset. */
    int32_t threads;          /* How many threads the operator may use. */
    int32_t padding_is_final; /* 0 while `configure` can still ask for more. */
    /* For the helpers below: tells the harness of a parameter that is absent, or is not of the kind asked for. */
    void (*misread)(const struct aclbench_problem* problem, const char* name, int32_t kind);
} aclbench_problem;

/* The memory of one call. Buffers move between calls, so keep none of it. */
typedef struct aclbench_pack {
    size_t size;
    const aclbench_problem* problem; /* With the final descriptors. */
    /* One for each tensor, starting where its padding starts: host addresses, `cl_mem`s or CUDA device pointers. */
    void* const* buffers;
    /* Null if none was asked for. Aligned to 64 bytes. It holds what `prepare` left there, and garbage otherwise. */
    void* workspace;
} aclbench_pack;

/* A box of the work grid's cells: [begin, end) on each axis, never empty. */
typedef struct aclbench_window {
    size_t size;
    int64_t begin[ACLBENCH_GRID_RANK];
    int64_t end[ACLBENCH_GRID_RANK];
    int32_t thread; /* Below the problem's `threads`, and different in calls that run at once. */
} aclbench_window;

/* Valid until `release`. Only the fields of the API that `memory` names are set. */
typedef struct aclbench_device {
    size_t size;
    const char* name;
    void* cl_context;
    void* cl_device_id;
    void* cl_command_queue; /* In order. Enqueue all work here; the harness waits for it and times it. */
    /* The device's primary context, which is current. The CUDA runtime uses the same one. */
    void* cuda_context;
    void* cuda_stream; /* Enqueue work here. The harness waits for the whole device, and times all streams. */
    int32_t cuda_device;
} aclbench_device;

/* ---- What a plugin tells the harness ---- */

/* What a status other than ACLBENCH_OK from `configure` or `adopt_final` makes of the case. */
enum { ACLBENCH_FAILED, ACLBENCH_UNSUPPORTED, ACLBENCH_OUT_OF_MEMORY };

/* Arrives filled with defaults: change only what you need. */
typedef struct aclbench_config {
    size_t size;
    void* handle;              /* Yours. Passed to each later call for this problem. */
    aclbench_padding* padding; /* One for each tensor. Each side gets the larger of this and the case's own. */
    int64_t workspace_bytes;
    int64_t alignment; /* Host buffers are aligned to their element's size only, unless this asks for more bytes. */

    /* Independent cells of work, which the harness splits into windows for its threads. Default: one cell. */
    int64_t grid[ACLBENCH_GRID_RANK];
    int64_t min_cells_per_window; /* Fewer do not repay waking a thread. */

    /* Liberties: what it does beyond the contract. The results show them. */
    int64_t overread_bytes; /* It may read, and ignore, this many bytes past the end of each buffer. */
    double error_factor;    /* Its error may be this many times the derived bound. Default 1. */
    int32_t padding_write;  /* It may overwrite the output's padding. */
    int32_t accumulator;    /* The type in which it sums floats. Default ACLBENCH_F32. */

    int32_t failure; /* Default ACLBENCH_FAILED. */

    int32_t input_padding_write; /* A liberty: it may overwrite its inputs' padding, say with a window's border. */
    int32_t overlapping_writes;  /* A liberty: two windows may store the same value to one element. */
    int32_t zero_tail_lanes;     /* A liberty: a format's tail lanes are zero in the inputs, and must be in outputs. */
    /* A liberty: a product may round its float operands to ACLBENCH_TF32, _F16, _BF16 or _Q8_0. */
    int32_t input_rounding;
} aclbench_config;

/* A parameter that `aclbench tune` may search. The first value is the default. Never grows. */
typedef struct aclbench_tunable {
    const char* name;
    const int64_t* values;
    int32_t value_count;
} aclbench_tunable;

enum { ACLBENCH_HOST_MEMORY, ACLBENCH_OPENCL_BUFFERS, ACLBENCH_CUDA_BUFFERS };

/* For `capabilities`. */
#define ACLBENCH_TAKES_MIXED_TYPES ((uint64_t)1)          /* Tensors of one problem may have different types. */
#define ACLBENCH_TAKES_FORMATS ((uint64_t)2)              /* A tensor may have a `format`. */
#define ACLBENCH_TAKES_EMPTY_TENSORS ((uint64_t)4)        /* An extent may be 0. */
#define ACLBENCH_TAKES_ADDITIONS ((uint64_t)8)            /* Keys, words and types that an operator gained later. */
#define ACLBENCH_TAKES_TYPE(type) ((uint64_t)1 << (type)) /* For ACLBENCH_BOOL and each type after it. */

/* Only `version`, `size`, `name`, `validate` and `run` are needed: leave the rest zero.
 * Only `run` is ever called from several threads at once. Several handles may be alive at once. */
typedef struct aclbench_plugin {
    uint32_t version; /* ACLBENCH_PLUGIN_VERSION */
    uint32_t size;    /* sizeof(aclbench_plugin) */
    const char* name; /* The backend's name in results. */
    int32_t memory;
    /* `validate` refuses broken descriptors (a wrong output shape or type, a short buffer), so offer it some. */
    int32_t checks_descriptors;

    /* Can it run on this machine at all? If not, nothing below is ever called. */
    aclbench_status (*supported)(void);
    /* Once, before all that follows. */
    aclbench_status (*set_up)(const aclbench_device* device);
    /* Once, last, if `set_up` did not fail. */
    void (*release)(void);
    /* The version of the library under test. */
    const char* (*library_version)(void);

    /* Names, most preferred first, ended by a null pointer; null or empty if it lacks the operator. The harness copies
     * them. Without this function there is one, "default", and `validate` is asked about every operator. */
    const char* const* (*implementations)(const char* op);
    /* Does problem->impl take this problem? On descriptors alone. */
    aclbench_status (*validate)(const aclbench_problem* problem);
    /* Is problem->impl, which takes the problem, a good default for it? If none is, the first that takes it runs. */
    int (*suits)(const aclbench_problem* problem);
    /* Ended by an entry with a null name. The harness copies them. */
    const aclbench_tunable* (*tunables)(const aclbench_problem* problem);

    /* Sees only problems that `validate` took. If it fails, `destroy` is not called. */
    aclbench_status (*configure)(const aclbench_problem* problem, aclbench_config* config);
    /* Called once before `prepare`, and only if the final descriptors, which `validate` has taken too, differ from
     * those that `configure` saw. `config` is as `configure` left it; all but its padding may be changed. */
    aclbench_status (*adopt_final)(const aclbench_problem* problem, aclbench_config* config);
    /* Packs constant inputs. Called before the first run, and again whenever they or the workspace change. */
    aclbench_status (*prepare)(void* handle, const aclbench_pack* pack);
    /* Does one window's work, or enqueues it. Windows run at once and in any order: they must write disjoint outputs.
     */
    aclbench_status (*run)(void* handle, const aclbench_pack* pack, const aclbench_window* window);
    void (*destroy)(void* handle);

    /* What `validate` is ready to be asked about, as ACLBENCH_TAKES flags. A case that needs more is unsupported. */
    uint64_t capabilities;
    /* The tag of the format in which it wants a tensor, or null. It is asked about each tensor for which the case names
     * none, before `validate`. It needs ACLBENCH_TAKES_FORMATS. */
    const char* (*format)(const aclbench_problem* problem, const aclbench_tensor* tensor);
} aclbench_plugin;

/* The one function that a plugin exports. What it returns must outlive every call. */
__attribute__((visibility("default"))) const aclbench_plugin* aclbench_get_plugin(void);

/* ---- Helpers. Look-ups compare names, so keep them out of inner loops. ---- */

/* A status, formatted as by printf. Valid until this thread's next call. */
__attribute__((format(printf, 1, 2))) static inline aclbench_status aclbench_refuse(const char* format, ...) {
    static __thread char reason[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    return reason;
}

static inline int aclbench_is_op(const aclbench_problem* problem, const char* op) {
    return strcmp(problem->op, op) == 0;
}

/* Null if the problem has no such parameter, which is no fault: use this to ask whether there is one. */
static inline const aclbench_param* aclbench_find_param(const aclbench_problem* problem, const char* name) {
    for (int32_t i = 0; i < problem->param_count; ++i) {
        if (strcmp(problem->params[i]->name, name) == 0) {
            return problem->params[i];
        }
    }
    return NULL;
}

/* For the readers below. Another operator's parameter reads as 0 or "". A name that no operator has fails the case, as
 * does a parameter of another kind; only an integer or a boolean may also be read as a real. */
static inline const aclbench_param* aclbench_param_as(const aclbench_problem* problem, const char* name, int32_t kind) {
    const aclbench_param* param = aclbench_find_param(problem, name);
    const int fits = param != NULL && (param->kind == ACLBENCH_PARAM_TEXT || param->kind == ACLBENCH_PARAM_REAL
                                           ? kind == param->kind
                                           : kind != ACLBENCH_PARAM_TEXT);
    if (!fits && problem->size > offsetof(aclbench_problem, misread) && problem->misread != NULL) {
        problem->misread(problem, name, kind);
    }
    return param;
}

/* An integer or a boolean. */
static inline int64_t aclbench_int(const aclbench_problem* problem, const char* name) {
    const aclbench_param* param = aclbench_param_as(problem, name, ACLBENCH_PARAM_INTEGER);
    return param != NULL ? param->integer : 0;
}

/* One of a numbered family: ("perm", 2) reads `perm2`. */
static inline int64_t aclbench_int_at(const aclbench_problem* problem, const char* name, int index) {
    char numbered[64];
    snprintf(numbered, sizeof numbered, "%.48s%d", name, index);
    return aclbench_int(problem, numbered);
}

static inline double aclbench_real(const aclbench_problem* problem, const char* name) {
    const aclbench_param* param = aclbench_param_as(problem, name, ACLBENCH_PARAM_REAL);
    return param != NULL ? param->real : 0;
}

static inline const char* aclbench_text(const aclbench_problem* problem, const char* name) {
    const aclbench_param* param = aclbench_param_as(problem, name, ACLBENCH_PARAM_TEXT);
    return param != NULL ? param->text : "";
}

/* aclbench_is(problem, "layout", "nhwc") */
static inline int aclbench_is(const aclbench_problem* problem, const char* name, const char* word) {
    return strcmp(aclbench_text(problem, name), word) == 0;
}

static inline int64_t aclbench_tuned(const aclbench_problem* problem, const char* name, int64_t fallback) {
    for (int32_t i = 0; i < problem->tuning_count; ++i) {
        if (strcmp(problem->tuning[i]->name, name) == 0) {
            return problem->tuning[i]->integer;
        }
    }
    return fallback;
}

/* -1 if the problem has no such tensor. */
static inline int aclbench_tensor_index(const aclbench_problem* problem, const char* name) {
    for (int32_t i = 0; i < problem->tensor_count; ++i) {
        if (strcmp(problem->tensors[i]->name, name) == 0) {
            return i;
        }
    }
    return -1;
}

/* Null if the problem has no such tensor. */
static inline const aclbench_tensor* aclbench_find_tensor(const aclbench_problem* problem, const char* name) {
    const int index = aclbench_tensor_index(problem, name);
    return index >= 0 ? problem->tensors[index] : NULL;
}

/* The index in the buffer of the item that holds the element at these coordinates, in any format and type. */
static inline int64_t aclbench_index(const aclbench_tensor* tensor, const int64_t* coordinates) {
    int64_t outer[ACLBENCH_MAX_RANK] = {0};
    int64_t index = tensor->offset;
    int64_t step = 1;
    memcpy(outer, coordinates, (size_t)tensor->rank * sizeof *outer);
    outer[tensor->memory_order[tensor->rank - 1]] /= tensor->item_length;
    for (int32_t i = tensor->block_count; i-- > 0; step *= tensor->block_sizes[i]) {
        index += outer[tensor->block_axes[i]] % tensor->block_sizes[i] * step;
        outer[tensor->block_axes[i]] /= tensor->block_sizes[i];
    }
    for (int32_t axis = 0; axis < tensor->rank; ++axis) {
        index += outer[axis] * tensor->strides[axis];
    }
    return index;
}

/* Not for OpenCL: the address of the element at coordinates zero, or null if there is no such tensor. */
static inline void* aclbench_data(const aclbench_pack* pack, const char* name) {
    const int index = aclbench_tensor_index(pack->problem, name);
    if (index < 0) {
        return NULL;
    }
    const aclbench_tensor* tensor = pack->problem->tensors[index];
    return (char*)pack->buffers[index] + tensor->offset * tensor->item_size;
}

/* NOLINTEND */

#ifdef __cplusplus
}
#endif

#endif
