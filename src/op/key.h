#pragma once

#include <string>
#include <vector>

#include "base/value.h"

namespace aclbench {

/// How a key is spelled in a sweep, and the typed Value that the operator then gets.
enum class KeyKind {
    integer,      ///< An integer of at least `minimum`.
    real,         ///< A real.
    boolean,      ///< A boolean.
    choice,       ///< One of `words`.
    axis,         ///< An integer; negative ones count from the end.
    axes,         ///< A list of those.
    shape,        ///< A list of extents.
    shapes,       ///< A list of shapes.
    permutation,  ///< A list of integers. `all` sweeps those of the key `shape`'s rank.
    pair,         ///< {h, w}, each at least `minimum`.
    border,       ///< {top, left, bottom, right}.
    integers,     ///< A list with an integer of at least `minimum` for each axis, or with one for all of them.
    reals,        ///< The same with reals.
};

/// One of an operator's own sweep keys.
struct Key {
    std::string name;
    KeyKind kind = KeyKind::integer;
    /// The typed default; null for none. Ids depend on it, so it never changes.
    Value fallback = {};
    /// A choice's values; for other kinds, words that may stand for a value (`same`), passed on as text.
    std::vector<std::string> words = {};
    int64_t minimum = 1;
    /// With no default, the key may still be left out; the operator then finds it absent.
    bool optional = false;
    /// False for a key such as `layout`, which leaves the data and the answer as they are.
    bool affects_values = true;
    /// Other frameworks' names for it (ONNX's `strides`), used only to suggest the right one.
    std::vector<std::string> known_as = {};
    /// An integer that is an extent although it has a default.
    bool is_extent = false;
    /// A hunt leaves it at its default, since the operator does not say which other values are valid.
    bool is_held = false;
    /// For a key that an already released operator gains, which needs a default: a manifest that does not mention it
    /// claims only that value.
    bool added_later = false;
    /// Those of a choice's `words` that it gained after its release. Only a kernel that opts in is offered them, and
    /// Operator::generate does not draw them for a released type: the hunt does.
    std::vector<std::string> later_words = {};
    /// The name of its parameter, if that differs. A pair's or a border's parameters add `_h` or `_top` to it, and a
    /// permutation's or a list of axes' add the number of an axis.
    std::string parameter = {};
    /// Of `integers` and `reals`: the axis of the first shape that the list starts at. Their parameters are numbered
    /// from 0, and those past the last axis hold the default, or else `minimum`.
    int first_axis = 0;

    bool is_per_axis() const { return kind == KeyKind::integers || kind == KeyKind::reals; }
};

inline const std::string& parameter_name(const Key& key) {
    return key.parameter.empty() ? key.name : key.parameter;
}

}  // namespace aclbench
