// The few names that all of tmva/ shares.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>

#include <cstddef>
#include <span>
#include <vector>

namespace tensorloader::tmva {

using IndexIterator_t = std::vector<std::size_t>::iterator;

template <class T>
concept Scalar = tensorloader::detail::OneOf<T, float, double>;

namespace detail {

using namespace tensorloader::detail;

/// Which sample of the data each row of a batch is.
using SampleIndices = std::span<const std::size_t>;

/// Where to write the parts of a batch. A part that is null is left out.
template <Scalar T> struct BatchParts {
    T* input = nullptr;
    T* output = nullptr;
    T* weights = nullptr;
};

/// The subscripts are signed here, so that the message shows a negative one as the user wrote it.
[[noreturn]] inline void fail_element(Index row, Index column, std::size_t rows, std::size_t columns) {
    fail({"the element (", row, ", ", column, ") is outside a matrix of ", rows, " x ", columns, "."});
}

inline void check_element(std::size_t row, std::size_t column, std::size_t rows, std::size_t columns) {
    if (row >= rows || column >= columns)
        fail_element(static_cast<Index>(row), static_cast<Index>(column), rows, columns);
}

/// The product, or one more than `max_bytes` if it is larger than that. So a size that is too large cannot wrap around
/// before it is checked.
inline std::size_t capped_product(std::size_t a, std::size_t b) {
    constexpr std::size_t cap = max_bytes + 1;
    return b != 0 && a > cap / b ? cap : a * b;
}

} // namespace detail
} // namespace tensorloader::tmva
