// The library's one exception type, and the way that messages are put together.
#pragma once

#include <tensorloader/core/attributes.hpp>

#include <concepts>
#include <cstddef>
#include <cstdio>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tensorloader {

/// Every failure. The message names the thing, the value and the way out.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

namespace detail {

/// One piece of a message: borrowed text or a number. It has no destructor, so a place that can fail compiles to a few
/// stores.
class Piece {
public:
    Piece(const char* text) : text_(text), size_or_kind_(c_string) {}
    Piece(std::string_view text) : text_(text.data()), size_or_kind_(static_cast<std::ptrdiff_t>(text.size())) {}
    Piece(const std::string& text) : Piece(std::string_view(text)) {}
    Piece(double value) : real_(value), size_or_kind_(real) {}
    template <std::signed_integral T> Piece(T value) : signed_(value), size_or_kind_(signed_integer) {}
    template <std::unsigned_integral T> Piece(T value) : unsigned_(value), size_or_kind_(unsigned_integer) {}

    void append_to(std::string& out) const {
        char digits[32] = "";
        if (size_or_kind_ == real) std::snprintf(digits, sizeof digits, "%.10g", real_);
        if (size_or_kind_ == signed_integer) std::snprintf(digits, sizeof digits, "%lld", signed_);
        if (size_or_kind_ == unsigned_integer) std::snprintf(digits, sizeof digits, "%llu", unsigned_);
        if (size_or_kind_ >= 0)
            out.append(text_, static_cast<std::size_t>(size_or_kind_));
        else
            out.append(size_or_kind_ == c_string ? text_ : digits);
    }

private:
    static constexpr std::ptrdiff_t c_string = -1;
    static constexpr std::ptrdiff_t signed_integer = -2;
    static constexpr std::ptrdiff_t unsigned_integer = -3;
    static constexpr std::ptrdiff_t real = -4;

    union {
        const char* text_;
        long long signed_;
        unsigned long long unsigned_;
        double real_;
    };
    std::ptrdiff_t size_or_kind_; ///< The length of `text_`, or one of the negative kinds above.
};

/// The pieces end to end, as in `join({"row ", 3, " is empty"})`.
TENSORLOADER_COLD inline std::string join(std::initializer_list<Piece> pieces) {
    std::string text;
    for (const Piece& piece : pieces) piece.append_to(text);
    return text;
}

/// Throws an Error whose message is the pieces end to end.
[[noreturn]] TENSORLOADER_COLD inline void fail(std::initializer_list<Piece> pieces) { throw Error(join(pieces)); }

/// The message of the exception being handled.
inline std::string current_message() {
    try {
        throw;
    } catch (const std::exception& error) {
        return error.what();
    } catch (...) {
        return "an exception that is not a std::exception";
    }
}

/// Throws an Error that ends with the message of the exception being handled, and has that exception nested in it.
[[noreturn]] TENSORLOADER_COLD inline void fail_nested(std::initializer_list<Piece> pieces) {
    std::throw_with_nested(Error(join({join(pieces), ": ", current_message()})));
}

} // namespace detail
} // namespace tensorloader
