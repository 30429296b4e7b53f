#pragma once

#include <cstring>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "base/value.h"

namespace aclbench {

/// Messages between the supervisor and a worker. Both ends are the same program, so plain structs travel as their
/// bytes. Any other struct needs a function `fields(T&)` that ties its members.
class Wire {
public:
    Wire() = default;
    explicit Wire(std::string received) : bytes_(std::move(received)) {}

    template <class... Parts>
    static Wire of(const Parts&... parts) {
        Wire wire;
        (wire.put(parts), ...);
        return wire;
    }

    const std::string& bytes() const { return bytes_; }

    template <class T>
    void put(const T& value) {
        if constexpr (std::is_trivially_copyable_v<T>) {
            bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
        } else if constexpr (requires { value.data(); }) {
            put(value.size());
            if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
                bytes_.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof *value.data());
            } else {
                for (const auto& item : value) {
                    put(item);
                }
            }
        } else {
            std::apply([this](const auto&... field) { (this->put(field), ...); }, fields(const_cast<T&>(value)));
        }
    }

    template <class T>
    void get(T& value) {
        if constexpr (std::is_trivially_copyable_v<T>) {
            take(&value, sizeof value);
        } else if constexpr (requires { value.data(); }) {
            value.resize(take_count());
            if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
                take(value.data(), value.size() * sizeof *value.data());
            } else {
                for (auto& item : value) {
                    get(item);
                }
            }
        } else {
            std::apply([this](auto&... field) { (this->get(field), ...); }, fields(value));
        }
    }

    void put(const Value& value);
    void get(Value& value);

    template <class T>
    T get() {
        T value{};
        get(value);
        return value;
    }

private:
    void take(void* target, size_t count);
    size_t take_count();

    std::string bytes_;
    size_t read_ = 0;
};

/// False if the other end is gone.
bool send_message(int socket, const Wire& message);

/// What arrived is no message, so that the two ends are out of step for good.
struct GarbledMessage : std::runtime_error {
    GarbledMessage() : std::runtime_error("a message between processes is garbled") {}
};

/// Nothing if the other end is gone. Throws GarbledMessage. If `await_bytes` is given, it does all the waiting.
std::optional<Wire> receive_message(int socket, const std::function<void()>& await_bytes = {});

}  // namespace aclbench
