#include "worker/wire.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "base/hash.h"

namespace aclbench {
namespace {

/// The check word tells a message from whatever a faulty kernel may write to the socket.
struct FrameHeader {
    uint64_t size;
    uint64_t check;
};

bool receive_exactly(int socket, void* target, size_t count, const std::function<void()>& await_bytes) {
    for (auto* next = static_cast<char*>(target); count > 0;) {
        const ssize_t got = recv(socket, next, count, await_bytes ? MSG_DONTWAIT : 0);
        if (got < 0 && errno == EAGAIN && await_bytes) {
            await_bytes();
        } else if (got == 0 || (got < 0 && errno != EINTR)) {
            return false;
        }
        next += std::max<ssize_t>(got, 0);
        count -= std::max<ssize_t>(got, 0);
    }
    return true;
}

}  // namespace

void Wire::take(void* target, size_t count) {
    if (count > bytes_.size() - read_) {
        throw std::runtime_error("a worker's message is cut short");
    }
    std::copy_n(bytes_.data() + read_, count, static_cast<char*>(target));
    read_ += count;
}

size_t Wire::take_count() {
    return std::min(get<size_t>(), bytes_.size());
}

void Wire::put(const Value& value) {
    put(value.kind());
    switch (value.kind()) {
        case Value::Kind::null:
            break;
        case Value::Kind::boolean:
        case Value::Kind::integer:
            return put(value.integer());
        case Value::Kind::real:
            return put(value.real());
        case Value::Kind::text:
            return put(value.text());
        case Value::Kind::list:
            return put(value.list());
        case Value::Kind::mapping:
            put(value.entries().size());
            for (const auto& [key, item] : value.entries()) {
                put(key);
                put(item);
            }
    }
}

void Wire::get(Value& value) {
    switch (get<Value::Kind>()) {
        case Value::Kind::null:
            value = {};
            break;
        case Value::Kind::boolean:
            value = get<int64_t>() != 0;
            break;
        case Value::Kind::integer:
            value = get<int64_t>();
            break;
        case Value::Kind::real:
            value = get<double>();
            break;
        case Value::Kind::text:
            value = get<std::string>();
            break;
        case Value::Kind::list:
            value = get<Value::List>();
            break;
        case Value::Kind::mapping:
            value = Value::mapping(std::vector<Value::Entry>(take_count()));
            for (auto& [key, item] : value.entries()) {
                get(key);
                get(item);
            }
    }
}

bool send_message(int socket, const Wire& message) {
    const FrameHeader header{message.bytes().size(), mix64(~message.bytes().size())};
    const std::string frame = Wire::of(header).bytes() + message.bytes();
    for (size_t sent = 0; sent < frame.size();) {
        const ssize_t count = send(socket, frame.data() + sent, frame.size() - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) {
            return false;
        }
        sent += std::max<ssize_t>(count, 0);
    }
    return true;
}

std::optional<Wire> receive_message(int socket, const std::function<void()>& await_bytes) {
    FrameHeader header{};
    if (!receive_exactly(socket, &header, sizeof header, await_bytes)) {
        return std::nullopt;
    }
    if (header.check != mix64(~header.size)) {
        throw GarbledMessage();
    }
    std::string bytes(header.size, '\0');
    if (!receive_exactly(socket, bytes.data(), bytes.size(), await_bytes)) {
        return std::nullopt;
    }
    return Wire(std::move(bytes));
}

}  // namespace aclbench
