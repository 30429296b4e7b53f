#include "op/user_operator.h"

#include <deque>
#include <mutex>

namespace aclbench {
namespace {

std::mutex user_entries_mutex;
std::deque<CatalogueEntry> user_entries;

}  // namespace

const Operator& add_user_operator(Operator op) {
    const std::lock_guard lock(user_entries_mutex);
    user_entries.push_back({std::make_shared<const Operator>(std::move(op)), {}, {}});
    return *user_entries.back().op;
}

std::vector<const CatalogueEntry*> user_operators() {
    const std::lock_guard lock(user_entries_mutex);
    std::vector<const CatalogueEntry*> entries;
    entries.reserve(user_entries.size());
    for (const CatalogueEntry& entry : user_entries) {
        entries.push_back(&entry);
    }
    return entries;
}

bool is_restricted_input(const Operator& op, size_t tensor) {
    return op.user && tensor < op.user->is_restricted.size() && op.user->is_restricted[tensor];
}

Value with_operator_file(Value mapping, bool from_any_folder) {
    for (const CatalogueEntry* entry : user_operators()) {
        if (mapping.at("op").is_word(entry->op->name)) {
            return mapping.set("op", from_any_folder ? entry->op->user->source : entry->op->user->spelling);
        }
    }
    return mapping;
}

}  // namespace aclbench
