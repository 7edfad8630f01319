// Element types: their run-time names, and the C++ types that go with them.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/half.hpp>
#include <tensorloader/core/index.hpp>

#include <bit>
#include <concepts>
#include <iosfwd>
#include <string_view>
#include <type_traits>

namespace tensorloader {

enum class DType : std::uint8_t { u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64 };

namespace detail {

template <class T, class... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);

template <class T>
inline constexpr bool is_element =
    OneOf<T, unsigned char, signed char, unsigned short, short, unsigned, int, unsigned long, long, unsigned long long,
          long long, float16, bfloat16, float, double>;

struct DTypeFacts {
    const char* name;
    const char* cpp_name;
    int size;
    int digits; ///< Bits of the magnitude, or of a float's significand.
    bool is_signed;
};

inline constexpr DTypeFacts dtype_facts[] = {
    {"u8", "std::uint8_t", 1, 8, false},    {"i8", "std::int8_t", 1, 7, true},
    {"u16", "std::uint16_t", 2, 16, false}, {"i16", "std::int16_t", 2, 15, true},
    {"u32", "std::uint32_t", 4, 32, false}, {"i32", "std::int32_t", 4, 31, true},
    {"u64", "std::uint64_t", 8, 64, false}, {"i64", "std::int64_t", 8, 63, true},
    {"f16", "float16", 2, 11, true},        {"bf16", "bfloat16", 2, 8, true},
    {"f32", "float", 4, 24, true},          {"f64", "double", 8, 53, true}};

constexpr const DTypeFacts& facts(DType type) {
    if (type > DType::f64) fail({static_cast<int>(type), " is not a DType. Use one of its named values."});
    return dtype_facts[static_cast<int>(type)];
}

constexpr bool is_float(DType type) { return type >= DType::f16; }

/// Whether `to` holds every value of `from`.
constexpr bool is_lossless(DType from, DType to) {
    if (from == to) return true;
    if (is_float(from)) return is_float(to) && facts(to).size > facts(from).size;
    return facts(to).digits >= facts(from).digits && (facts(to).is_signed || !facts(from).is_signed);
}

} // namespace detail

/// A C++ type that has a DType. Plain `char` has none, because its sign depends on the platform.
template <class T>
concept Element = detail::is_element<std::remove_const_t<T>>;

namespace detail {

template <class T> constexpr DType find_dtype() {
    if (std::same_as<T, float16>) return DType::f16;
    if (std::same_as<T, bfloat16>) return DType::bf16;
    if (std::same_as<T, float>) return DType::f32;
    if (std::same_as<T, double>) return DType::f64;
    constexpr bool is_signed = std::is_signed_v<T>;
    if (sizeof(T) == 1) return is_signed ? DType::i8 : DType::u8;
    if (sizeof(T) == 2) return is_signed ? DType::i16 : DType::u16;
    if (sizeof(T) == 4) return is_signed ? DType::i32 : DType::u32;
    return is_signed ? DType::i64 : DType::u64;
}

} // namespace detail

template <Element T> inline constexpr DType dtype_of = detail::find_dtype<std::remove_const_t<T>>();

/// The bytes of one element.
constexpr Index size_of(DType type) { return detail::facts(type).size; }

/// "u8", "f32" and so on.
constexpr std::string_view to_string(DType type) { return detail::facts(type).name; }

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, DType type) {
    return out << to_string(type);
}

/// Calls `function` with a zero of the C++ type that `type` names, for code that learns a field's type at run time.
template <std::invocable<float> Function>
constexpr std::invoke_result_t<Function, float> visit_dtype(DType type, Function function) {
    switch (type) {
    case DType::u8: return function(std::uint8_t{});
    case DType::i8: return function(std::int8_t{});
    case DType::u16: return function(std::uint16_t{});
    case DType::i16: return function(std::int16_t{});
    case DType::u32: return function(std::uint32_t{});
    case DType::i32: return function(std::int32_t{});
    case DType::u64: return function(std::uint64_t{});
    case DType::i64: return function(std::int64_t{});
    case DType::f16: return function(float16{});
    case DType::bf16: return function(bfloat16{});
    case DType::f32: return function(float{});
    default: return function(double{});
    }
}

} // namespace tensorloader
