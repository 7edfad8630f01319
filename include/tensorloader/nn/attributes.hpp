// An operator's settings, in the six kinds that ONNX has for them.
#pragma once

#include <tensorloader/nn/common.hpp>

#include <concepts>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace tensorloader::nn {
namespace detail {

/// The type in which an attribute stores a T: Index for an integer, float for a real, and otherwise a string.
template <class T>
using AttributeElement =
    std::conditional_t<std::integral<T>, Index, std::conditional_t<std::floating_point<T>, float, std::string>>;

} // namespace detail

/// A name and a value, such as {"axis", 1}, {"pads", {1, 1, 1, 1}}, {"alpha", 0.5} or {"auto_pad", "VALID"}.
struct Attribute {
    using Value =
        std::variant<Index, std::vector<Index>, float, std::vector<float>, std::string, std::vector<std::string>>;

    template <class T>
    Attribute(std::string key, T one) requires std::constructible_from<detail::AttributeElement<T>, T>
        : name(std::move(key)), value(static_cast<detail::AttributeElement<T>>(std::move(one))) {}
    template <class T>
    Attribute(std::string key, std::initializer_list<T> list)
        : name(std::move(key)), value(std::vector<detail::AttributeElement<T>>(list.begin(), list.end())) {}
    template <class T>
    Attribute(std::string key, const std::vector<T>& list)
        : name(std::move(key)), value(std::vector<detail::AttributeElement<T>>(list.begin(), list.end())) {}

    std::string name;
    Value value;
};

using Attributes = std::vector<Attribute>;

namespace detail {

/// Reads attributes without allocating. One of another kind is an error, and so is a missing one with no fallback.
class AttributeReader {
public:
    explicit AttributeReader(const Attributes& attributes) : attributes_(attributes) {}

    bool has_attr(std::string_view name) const { return find(name) != nullptr; }

    Index attr_int(std::string_view name) const { return get<int_kind>(name); }
    std::span<const Index> attr_ints(std::string_view name) const { return get<ints_kind>(name); }
    /// An int serves too, so that {"alpha", 2} works.
    float attr_float(std::string_view name) const {
        const Attribute* found = find(name);
        if (found != nullptr && found->value.index() == int_kind) return static_cast<float>(get<int_kind>(name));
        return get<float_kind>(name);
    }
    std::span<const float> attr_floats(std::string_view name) const { return get<floats_kind>(name); }
    std::string_view attr_string(std::string_view name) const { return get<string_kind>(name); }
    std::span<const std::string> attr_strings(std::string_view name) const { return get<strings_kind>(name); }

    Index attr_int(std::string_view name, Index fallback) const { return has_attr(name) ? attr_int(name) : fallback; }
    float attr_float(std::string_view name, float fallback) const {
        return has_attr(name) ? attr_float(name) : fallback;
    }
    std::string_view attr_string(std::string_view name, std::string_view fallback) const {
        return has_attr(name) ? attr_string(name) : fallback;
    }

private:
    /// The places of the alternatives in Attribute::Value.
    enum : std::size_t { int_kind, ints_kind, float_kind, floats_kind, string_kind, strings_kind };

    const Attribute* find(std::string_view name) const {
        for (const Attribute& attribute : attributes_)
            if (attribute.name == name) return &attribute;
        return nullptr;
    }

    template <std::size_t Kind>
    const std::variant_alternative_t<Kind, Attribute::Value>& get(std::string_view name) const {
        const Attribute* found = find(name);
        if (found == nullptr || found->value.index() != Kind) fail_get(name, Kind);
        return *std::get_if<Kind>(&found->value);
    }

    [[noreturn]] void fail_get(std::string_view name, std::size_t kind) const {
        constexpr const char* kinds[] = {"an int",           "a list of ints", "a float",
                                         "a list of floats", "a string",       "a list of strings"};
        fail({"the attribute \"", name, "\" must be ", kinds[kind], ", but it is ",
              has_attr(name) ? kinds[find(name)->value.index()] : "missing", "."});
    }

    const Attributes& attributes_;
};

} // namespace detail
} // namespace tensorloader::nn
