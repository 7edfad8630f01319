// Shapes whose extents are numbers or symbols.
#pragma once

#include <tensorloader/nn/common.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::nn {

/// A number, a symbol such as "N", or a product of them, such as 3*N.
class Extent {
public:
    template <std::integral T> Extent(T number) : factor_(static_cast<Index>(number)) {
        if (factor_ < 0) detail::fail({"an extent must be from 0 to 2^63 - 1, not ", number, "."});
    }
    Extent(std::string symbol) : symbols_{std::move(symbol)} {
        if (symbols_[0].empty() || symbols_[0].size() > max_symbol_bytes)
            detail::fail({"an extent's symbol has from 1 to 256 bytes, not ", symbols_[0].size(), "."});
    }
    Extent(const char* symbol) : Extent(std::string(symbol)) {}

    /// For a rule that can tell an extent only from numbers. Rules run again, on numbers, before each new size of
    /// batch.
    static Extent unknown() { return {"?"}; }

    bool is_number() const { return symbols_.empty(); }
    Index number() const {
        if (!is_number()) detail::fail({"the extent ", to_string(*this), " is not a number. Ask is_number() first."});
        return factor_;
    }

    bool operator==(const Extent&) const = default;
    /// False only if both are numbers, and differ.
    bool may_equal(const Extent& other) const { return !is_number() || !other.is_number() || factor_ == other.factor_; }

    friend Extent operator*(const Extent& a, const Extent& b) {
        if (b.factor_ != 0 && a.factor_ > INT64_MAX / b.factor_)
            detail::fail({"the product of ", to_string(a), " and ", to_string(b), " is over 2^63 - 1."});
        Extent product(a.factor_ * b.factor_);
        if (product.factor_ == 0) return product;
        if (a == unknown() || b == unknown() || a.symbols_.size() + b.symbols_.size() > Shape::max_rank)
            return unknown();
        std::merge(a.symbols_.begin(), a.symbols_.end(), b.symbols_.begin(), b.symbols_.end(),
                   std::back_inserter(product.symbols_));
        return product;
    }

    /// Unknown unless the division is exact.
    friend Extent operator/(const Extent& a, const Extent& b) {
        if (b.factor_ == 0 || a.factor_ % b.factor_ != 0 || a == unknown() ||
            !std::includes(a.symbols_.begin(), a.symbols_.end(), b.symbols_.begin(), b.symbols_.end()))
            return unknown();
        Extent quotient(a.factor_ / b.factor_);
        std::set_difference(a.symbols_.begin(), a.symbols_.end(), b.symbols_.begin(), b.symbols_.end(),
                            std::back_inserter(quotient.symbols_));
        return quotient;
    }

    friend std::string to_string(const Extent& extent) {
        std::string text = extent.factor_ != 1 || extent.is_number() ? std::to_string(extent.factor_) : "";
        for (const std::string& symbol : extent.symbols_) text += detail::join({text.empty() ? "" : "*", symbol});
        return text;
    }

private:
    static constexpr std::size_t max_symbol_bytes = 256;

    Index factor_ = 1;
    std::vector<std::string> symbols_; ///< They are sorted, so that equal products compare equal.
};

using SymbolicShape = std::vector<Extent>;

/// For example, "[N, 28, 28]".
inline std::string to_string(const SymbolicShape& shape) {
    std::string text;
    for (const Extent& extent : shape) text += detail::join({text.empty() ? "" : ", ", to_string(extent)});
    return detail::join({"[", text, "]"});
}

namespace detail {

inline SymbolicShape symbolic(const Shape& shape) { return {shape.begin(), shape.end()}; }

/// The shape of a batch of such samples: the symbol N, and then the sample's extents.
inline SymbolicShape batch_of(const Shape& sample) {
    SymbolicShape shape = symbolic(sample);
    shape.insert(shape.begin(), "N");
    return shape;
}

/// Throws if an extent is not a number.
inline Shape concrete(const SymbolicShape& shape) {
    std::vector<Index> extents;
    for (const Extent& extent : shape) extents.push_back(extent.number());
    return Shape(extents);
}

inline Extent product(std::span<const Extent> extents) {
    Extent result = 1;
    for (const Extent& extent : extents) result = result * extent;
    return result;
}

inline bool may_equal(const SymbolicShape& a, const SymbolicShape& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                      [](const Extent& x, const Extent& y) { return x.may_equal(y); });
}

/// Refuses a shape that is too large, whatever its symbols stand for. No product of some of its extents can overflow.
inline void check_size(const SymbolicShape& shape) {
    if (shape.size() > Shape::max_rank) refuse({"the shape ", to_string(shape), " has more than 8 axes."});
    Index elements = 1;
    for (const Extent& extent : shape) {
        const Index number = extent.is_number() ? std::max<Index>(extent.number(), 1) : 1;
        if (number > max_elements / elements)
            fail({"the shape ", to_string(shape), " is over the limit of 2^31 - 1 elements."});
        elements *= number;
    }
}

} // namespace detail
} // namespace tensorloader::nn
