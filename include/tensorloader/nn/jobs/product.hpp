// Matrix products.
#pragma once

#include <tensorloader/nn/jobs/target.hpp>

namespace tensorloader::nn::detail {

/// A row-major matrix of `rows` x `columns` as stored, to be used as it is or transposed.
struct Operand {
    const float* data;
    Index rows;
    Index columns;
    bool transposed = false;
    Index stride = 0; ///< To the next matrix, in a run of products.

    /// The rows and the columns as the matrix is used, which is after any transposition.
    Index used_rows() const { return transposed ? columns : rows; }
    Index used_columns() const { return transposed ? rows : columns; }

    Operand transpose() const {
        Operand result = *this;
        result.transposed = !transposed;
        return result;
    }

    /// The matrix for product `n` of a run.
    Operand at(Index n) const {
        Operand result = *this;
        result.data += n * stride;
        return result;
    }
};

/// c = alpha * a * b, for `count` triples whose results do not overlap.
struct Product {
    Operand a;
    Operand b;
    Target c;
    float alpha = 1;
    Index count = 1;
    Index c_stride = 0; ///< From one result to the next.
};

} // namespace tensorloader::nn::detail
