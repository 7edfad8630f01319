// Matrix products.
#pragma once

#include <tensorloader/nn/jobs/target.hpp>

namespace tensorloader::nn::detail {

/// A row-major matrix of `rows` x `columns` as stored, to be used as it is or transposed.
struct Operand {
    const float* data;
    Index rows, columns;
    bool transposed = false;
    Index step = 0; ///< To the next matrix, in a run of products.

    Index outer() const { return transposed ? columns : rows; }
    Index inner() const { return transposed ? rows : columns; }
    Operand transpose() const { return {data, rows, columns, !transposed, step}; }
    Operand at(Index number) const { return {data + number * step, rows, columns, transposed, step}; }
};

/// c = alpha * a * b, for `count` triples whose results do not overlap.
struct Product {
    Operand a, b;
    Target c;
    float alpha = 1;
    Index count = 1, c_step = 0;
};

} // namespace tensorloader::nn::detail
