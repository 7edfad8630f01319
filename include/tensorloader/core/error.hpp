// The library's one exception type, and the way that messages are put together.
#pragma once

#include <tensorloader/core/attributes.hpp>

#include <concepts>
#include <cstddef>
#include <cstdio>
#include <initializer_list>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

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

/// The text with each control character but the line feed written out, as in "\x1b". Messages quote users' file names
/// and data, which must not be able to command a terminal.
TENSORLOADER_COLD inline std::string printable(std::string_view text) {
    std::string shown;
    unsigned char before = 0;
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        // In UTF-8, the control characters U+0080 to U+009F are 0xc2 and then that byte.
        const bool ends_wide_control = before == 0xc2 && byte >= 0x80 && byte <= 0x9f;
        const bool is_control = (byte < ' ' && byte != '\n') || byte == 0x7f || ends_wide_control;
        if (ends_wide_control) shown.pop_back();
        char written[8] = {letter};
        if (is_control) std::snprintf(written, sizeof written, "\\x%02x", byte);
        shown += written;
        before = byte;
    }
    return shown;
}

/// Throws an Error whose message is the pieces end to end.
[[noreturn]] TENSORLOADER_COLD inline void fail(std::initializer_list<Piece> pieces) {
    throw Error(printable(join(pieces)));
}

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
    std::throw_with_nested(Error(printable(join({join(pieces), ": ", current_message()}))));
}

/// For the `catch (...)` of an entry point. A failure to allocate, to start a thread or to call the system becomes an
/// Error that starts with `subject`, and has the original nested in it. Any other exception goes on unchanged.
[[noreturn]] TENSORLOADER_COLD inline void rethrow_as_error(Piece subject) {
    try {
        throw;
    } catch (const std::bad_alloc&) {
        fail_nested({subject, ": out of memory"});
    } catch (const std::length_error&) {
        fail_nested({subject, ": out of memory"});
    } catch (const std::system_error&) {
        fail_nested({subject, ": the system refused a request"});
    }
}

} // namespace detail
} // namespace tensorloader
