#include "sweep/resolve.h"

#include "base/text.h"
#include "sweep/case_builder.h"
#include "sweep/key_reader.h"
#include "sweep/keys.h"

namespace aclbench {

Case resolve_case(const Value& keys, const Catalogue& catalogue, uint64_t seed) {
    const Value* name = keys.find("op");
    const CatalogueEntry* entry =
        name != nullptr && name->is(Value::Kind::text) ? catalogue.find(name->text()) : nullptr;
    if (entry == nullptr) {
        throw InputError(fmt::format("{} needs an op, one of: {}", keys.to_yaml(), join(catalogue.names())));
    }
    const Value typed = typed_keys(*entry->op, keys);
    CaseBuilder builder(*entry->op, typed);
    const std::vector<Value> paddings = builder.paddings();
    if (paddings.size() != 1) {
        throw InputError("padding: edge is several cases, not one");
    }
    return builder.build(paddings[0], seed);
}

Value operator_keys(const Operator& op, const Value& mapping) {
    std::vector<Value::Entry> entries;
    entries.reserve(op.keys.size());
    for (const Key& key : op.keys) {
        const Value* given = mapping.find(key.name);
        if (given != nullptr || !key.fallback.is(Value::Kind::null)) {
            entries.emplace_back(key.name, full_form(key, given != nullptr ? *given : key.fallback));
        }
    }
    return Value::mapping(std::move(entries));
}

}  // namespace aclbench
