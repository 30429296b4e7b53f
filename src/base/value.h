#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace aclbench {

/// A typed tree whose mappings keep their order: a case, or an operator's parameters.
/// Reading a value as the wrong kind is a programming error and throws std::logic_error.
class Value {
public:
    enum class Kind { null, boolean, integer, real, text, list, mapping };
    using List = std::vector<Value>;
    using Entry = std::pair<std::string, Value>;

    Value();
    Value(bool flag);
    template <std::integral Integer>
    Value(Integer number) : Value() {
        kind_ = Kind::integer;
        integer_ = static_cast<int64_t>(number);
    }
    Value(double number);
    Value(const char* text);
    Value(std::string text);
    Value(List items);
    Value(const std::vector<int64_t>& numbers);
    static Value mapping(std::vector<Entry> entries = {});

    // Defined out of line: inlined at each use, they dominate the project's compile time.
    Value(const Value&);
    Value(Value&&) noexcept;
    Value& operator=(const Value&);
    Value& operator=(Value&&) noexcept;
    ~Value();

    Kind kind() const { return kind_; }
    bool is(Kind kind) const { return kind_ == kind; }
    bool is_word(std::string_view word) const { return kind_ == Kind::text && text_ == word; }

    bool boolean() const;     ///< Also reads an integer.
    int64_t integer() const;  ///< Also reads a boolean.
    double real() const;      ///< Also reads an integer.
    const std::string& text() const;
    const List& list() const;
    List& list();
    std::vector<int64_t> integers() const;
    const std::vector<Entry>& entries() const;
    std::vector<Entry>& entries();

    /// Null if the key is absent or this is no mapping.
    const Value* find(std::string_view key) const;
    Value* find(std::string_view key);
    bool has(std::string_view key) const { return find(key) != nullptr; }
    const Value& at(std::string_view key) const;
    /// Replaces or appends. A null value becomes a mapping.
    Value& set(std::string_view key, Value value);
    void erase(std::string_view key);

    /// One line of flow-style YAML that reads back as this value: `{op: permute, shape: [2, 3]}`.
    std::string to_yaml() const;

    /// What sets one-line YAML and JSON apart.
    struct Syntax {
        const char* comma;
        const char* colon;
        void (*append_text)(std::string& line, const std::string& text);
        void (*append_real)(std::string& line, double number);
    };
    void append_to(std::string& line, const Syntax& syntax) const;

    bool operator==(const Value& other) const;

private:
    void expect(Kind kind) const;

    Kind kind_ = Kind::null;
    int64_t integer_ = 0;
    double real_ = 0;
    std::string text_;
    List items_;
    std::vector<Entry> entries_;
};

}  // namespace aclbench
