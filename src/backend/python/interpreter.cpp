#include "backend/python/interpreter.h"

#include "base/json.h"
#include "base/status.h"
#include "op/kernel.h"

namespace aclbench::python {
namespace {

Callbacks attached;

Value read_reply(const char* text) {
    const Value reply = parse_json(text);
    const Value* error = reply.find("error");
    if (error == nullptr) {
        return reply.at("result");
    }
    const std::string& message = reply.at("message").text();
    if (error->is_word("input")) {
        throw InputError(message);
    }
    if (error->is_word("unusable")) {
        throw Refusal(message);
    }
    if (error->is_word("unsupported")) {
        throw LateRefusal(message);
    }
    if (error->is_word("memory")) {
        throw OutOfMemory(message);
    }
    throw std::runtime_error(message);
}

}  // namespace

void attach_interpreter(const Callbacks& callbacks) {
    attached = callbacks;
}

Value ask(const char* name, Value arguments) {
    require(attached.ask != nullptr, "a kernel in Python needs a worker that is a Python interpreter");
    return read_reply(attached.ask(to_json(arguments.set("method", name)).c_str()));
}

Value take_step(int64_t call, Step step) {
    const char* reply = attached.step(call, step);
    return reply == nullptr ? Value() : read_reply(reply);
}

}  // namespace aclbench::python
