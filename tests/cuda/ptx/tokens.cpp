#include "tokens.hpp"

#include "fault.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace ptx {
namespace {

bool is_space(char c) { return std::isspace(static_cast<unsigned char>(c)) != 0; }

bool is_word_character(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' || c == '%' || c == '.';
}

/// The length of the text up to the end of the first `mark` after its first character, or all of it if there is none.
std::size_t length_through(std::string_view text, std::string_view mark) {
    const std::size_t place = text.find(mark, 1);
    return place == std::string_view::npos ? text.size() : place + mark.size();
}

std::size_t token_length(std::string_view text) {
    if (text.starts_with("//")) return length_through(text, "\n");
    if (text.starts_with("/*")) return length_through(text, "*/");
    if (text.starts_with('"')) return length_through(text, "\"");
    std::size_t length = 0;
    while (length < text.size()) {
        if (is_word_character(text[length]))
            length += 1;
        else if (text.substr(length).starts_with("::")) // A modifier may have these, as in `L1::evict_last`.
            length += 2;
        else
            break;
    }
    return std::max<std::size_t>(length, 1);
}

bool ends_with_its_line(std::string_view word) {
    return word == ".version" || word == ".target" || word == ".address_size" || word == ".file" || word == ".loc";
}

} // namespace

std::vector<std::string_view> tokenise(std::string_view text) {
    std::vector<std::string_view> tokens;
    while (!text.empty()) {
        std::string_view token = text.substr(0, token_length(text));
        const bool is_comment = token.starts_with("//") || token.starts_with("/*");
        if (ends_with_its_line(token))
            token = text.substr(0, length_through(text, "\n"));
        else if (!is_comment && !is_space(token.front()))
            tokens.push_back(token);
        text.remove_prefix(token.size());
    }
    return tokens;
}

std::optional<Type> type_named(std::string_view name) {
    if (name == "pred") return Type{Type::Kind::predicate, 1};
    if (name == "bf16") return Type{Type::Kind::bfloat, 16};
    for (const std::uint8_t bits : {8, 16, 32, 64}) {
        if (name.empty() || name.substr(1) != std::to_string(bits)) continue;
        if (name.front() == 'b') return Type{Type::Kind::untyped, bits};
        if (name.front() == 'u') return Type{Type::Kind::unsigned_integer, bits};
        if (name.front() == 's') return Type{Type::Kind::signed_integer, bits};
        if (name.front() == 'f' && bits > 8) return Type{Type::Kind::floating, bits};
    }
    return std::nullopt;
}

std::optional<Space> space_named(std::string_view name) {
    if (name == "global") return Space::global;
    if (name == "const") return Space::constant;
    if (name == "param") return Space::parameter;
    if (name == "shared" || name == "shared::cta") return Space::shared;
    if (name == "local") return Space::local;
    return std::nullopt;
}

std::string in_quotes(std::string_view text) { return "`" + std::string(text) + "`"; }

bool Tokens::at_number() const {
    return !empty() && (peek() == "-" || std::isdigit(static_cast<unsigned char>(peek().front())) != 0);
}

std::string_view Tokens::take() {
    if (empty()) throw Fault("the PTX ends too early");
    const std::string_view token = rest_.front();
    rest_ = rest_.subspan(1);
    return token;
}

bool Tokens::take_if(std::string_view token) {
    if (peek() != token) return false;
    take();
    return true;
}

void Tokens::expect(std::string_view token) {
    if (!take_if(token)) throw Fault("expected " + in_quotes(token) + ", but found " + in_quotes(peek()));
}

void Tokens::expect_end() const {
    if (!empty()) throw Fault("unexpected " + in_quotes(peek()));
}

Bits Tokens::take_number() {
    const bool negative = take_if("-");
    const std::string_view token = take();
    std::string_view digits = token;
    if (digits.ends_with('U')) digits.remove_suffix(1);

    int base = digits.starts_with('0') ? 8 : 10;
    const bool is_float = digits.starts_with("0f") || digits.starts_with("0F") || digits.starts_with("0d");
    if (is_float || digits.starts_with("0x")) {
        base = 16;
        digits.remove_prefix(2);
    }
    Bits value = 0;
    const char* end = digits.data() + digits.size();
    const auto parsed = std::from_chars(digits.data(), end, value, base);
    if (parsed.ec != std::errc{} || parsed.ptr != end || (is_float && negative))
        throw Fault("unknown kind of number " + in_quotes(token));
    return negative ? -value : value;
}

Tokens Tokens::take_until(std::string_view end) {
    const std::span<const std::string_view> start = rest_;
    int depth = 0;
    while (depth > 0 || peek() != end) {
        const std::string_view token = take();
        if (token == "{") ++depth;
        if (token == "}") --depth;
    }
    const Tokens before(start.first(start.size() - rest_.size()));
    take();
    return before;
}

std::string Tokens::text() const {
    std::string line;
    const char* previous_end = nullptr;
    for (const std::string_view token : rest_) {
        if (!line.empty() && token.data() != previous_end) line += ' ';
        line += token;
        previous_end = token.data() + token.size();
    }
    return line;
}

} // namespace ptx
