// Cuts PTX into tokens, and reads them one after another.
#pragma once

#include "kernel.hpp"

#include <optional>
#include <span>
#include <string_view>

namespace ptx {

/// A token is a word, a quoted string or one punctuation mark. Dots are part of words, so `ld.global.u32` is one token.
/// Comments and the directives that end with their line, such as `.version` and `.loc`, are left out.
std::vector<std::string_view> tokenise(std::string_view text);

/// The type that a name such as `u32` stands for.
std::optional<Type> type_named(std::string_view name);

/// The space that a name such as `shared` stands for.
std::optional<Space> space_named(std::string_view name);

std::string in_quotes(std::string_view text);

/// A view of the tokens that are yet to be read. What is missing or out of place is a `Fault`.
class Tokens {
public:
    Tokens() = default;
    explicit Tokens(std::span<const std::string_view> tokens) : rest_(tokens) {}

    bool empty() const { return rest_.empty(); }
    /// Returns a token without taking it. It is empty if there are not so many.
    std::string_view peek(std::size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : ""; }
    bool at_number() const;

    std::string_view take();
    bool take_if(std::string_view token);
    void expect(std::string_view token);
    void expect_end() const;
    /// Returns the bits of an integer, or of a float that is written in hexadecimal.
    Bits take_number();
    /// Takes `end` and all before it, and returns the latter. An `end` inside further braces does not count.
    Tokens take_until(std::string_view end);

    /// The source of the remaining tokens, on one line.
    std::string text() const;

private:
    std::span<const std::string_view> rest_;
};

} // namespace ptx
