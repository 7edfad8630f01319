// The library's one exception type, and the way that messages are put together.
#pragma once

#include <tensorloader/core/attributes.hpp>

#include <concepts>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace tensorloader {

/// Every failure. The message names the thing, the value and the way out.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

namespace detail {

/// Borrowed text or a number. It has no destructor, so a place that can fail compiles to a few stores.
class Piece {
public:
    Piece(const char* text) : text_(text) {}
    Piece(std::string_view text) : text_(text) {}
    Piece(const std::string& text) : text_(text) {}
    Piece(double value) : kind_(Kind::real), real_(value) {}
    template <std::integral T>
    Piece(T value)
        : kind_(std::is_signed_v<T> ? Kind::signed_integer : Kind::unsigned_integer),
          integer_(static_cast<std::uint64_t>(value)) {}

    void append_to(std::string& out) const {
        char digits[32] = "";
        if (kind_ == Kind::real) std::snprintf(digits, sizeof digits, "%.10g", real_);
        if (kind_ == Kind::signed_integer)
            std::snprintf(digits, sizeof digits, "%lld", static_cast<long long>(integer_));
        if (kind_ == Kind::unsigned_integer)
            std::snprintf(digits, sizeof digits, "%llu", static_cast<unsigned long long>(integer_));
        out.append(text_).append(digits);
    }

private:
    enum class Kind { text, signed_integer, unsigned_integer, real };
    Kind kind_ = Kind::text;
    std::string_view text_;
    std::uint64_t integer_ = 0;
    double real_ = 0;
};

TENSORLOADER_SETUP inline std::string join(std::initializer_list<Piece> pieces) {
    std::string text;
    for (const Piece& piece : pieces) piece.append_to(text);
    return text;
}

[[noreturn]] TENSORLOADER_SETUP inline void fail(std::initializer_list<Piece> pieces) { throw Error(join(pieces)); }

/// The message of the exception being handled.
TENSORLOADER_SETUP inline std::string current_message() {
    try {
        throw;
    } catch (const std::exception& error) {
        return error.what();
    } catch (...) {
        return "an exception that is not a std::exception";
    }
}

/// Throws an Error that ends with the message of the exception being handled, and has that exception nested in it.
[[noreturn]] TENSORLOADER_SETUP inline void fail_nested(std::initializer_list<Piece> pieces) {
    std::throw_with_nested(Error(join({join(pieces), ": ", current_message()})));
}

} // namespace detail
} // namespace tensorloader
