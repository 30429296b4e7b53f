#include "hunt/numbers.h"

namespace aclbench {
namespace {

void collect_integers(Value& tree, std::vector<Value*>& found) {
    if (tree.is(Value::Kind::integer)) {
        found.push_back(&tree);
    } else if (tree.is(Value::Kind::list)) {
        for (Value& item : tree.list()) {
            collect_integers(item, found);
        }
    } else if (tree.is(Value::Kind::mapping)) {
        for (Value::Entry& entry : tree.entries()) {
            collect_integers(entry.second, found);
        }
    }
}

}  // namespace

bool is_size(const Key& key) {
    return key.kind == KeyKind::shape || key.kind == KeyKind::shapes || key.is_extent ||
           (key.kind == KeyKind::integer && key.fallback.is(Value::Kind::null));
}

std::vector<Value*> integers_in(Value& tree) {
    std::vector<Value*> found;
    collect_integers(tree, found);
    return found;
}

int replace_integer(Value& tree, int64_t old_value, int64_t new_value) {
    int replaced = 0;
    for (Value* number : integers_in(tree)) {
        if (number->integer() == old_value) {
            *number = new_value;
            ++replaced;
        }
    }
    return replaced;
}

bool replace_twins(Value& tree, size_t index, int64_t new_value) {
    const std::vector<Value*> numbers = integers_in(tree);
    const bool twins = index + 1 < numbers.size() && *numbers[index] == *numbers[index + 1];
    if (twins) {
        *numbers[index] = *numbers[index + 1] = new_value;
    }
    return twins;
}

}  // namespace aclbench
