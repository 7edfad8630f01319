// What counts as a matrix in a TensorInput: ROOT's spelling or Eigen's. Neither library is included.
#pragma once

#include <tensorloader/tmva/common.hpp>

#include <cstddef>

namespace tensorloader::tmva::detail {

/// A type that gives its sizes by ROOT's names.
template <class M>
concept RootMatrix = requires(const M& matrix) {
    matrix.GetNrows();
    matrix.GetNcols();
};

/// A type that gives its sizes by Eigen's names.
template <class M>
concept EigenMatrix = requires(const M& matrix) {
    matrix.rows();
    matrix.cols();
};

/// A type that gives its sizes in either way, and its elements as `matrix(row, column)`.
template <class M>
concept SourceMatrix = (RootMatrix<M> || EigenMatrix<M>)&&requires(const M& matrix) {
    static_cast<double>(matrix(0, 0));
};

template <class Pointer>
concept ScalarPointer = OneOf<Pointer, const float*, const double*>;

/// A matrix that lends its elements as a row-major array, as ROOT's do.
template <class M>
concept RootStorage = RootMatrix<M> && requires(const M& matrix) {
    { matrix.GetMatrixArray() } -> ScalarPointer;
    matrix.GetNoElements();
};

/// A matrix that lends its elements as an array with strides, as Eigen's do.
template <class M>
concept EigenStorage = !RootMatrix<M> && requires(const M& matrix) {
    { matrix.data() } -> ScalarPointer;
    matrix.rowStride();
    matrix.colStride();
};

template <SourceMatrix M> std::size_t rows_of(const M& matrix) {
    if constexpr (RootMatrix<M>)
        return static_cast<std::size_t>(matrix.GetNrows());
    else
        return static_cast<std::size_t>(matrix.rows());
}

template <SourceMatrix M> std::size_t columns_of(const M& matrix) {
    if constexpr (RootMatrix<M>)
        return static_cast<std::size_t>(matrix.GetNcols());
    else
        return static_cast<std::size_t>(matrix.cols());
}

/// A TMatrixT's row and column indices can start anywhere.
template <SourceMatrix M> bool counts_from_zero([[maybe_unused]] const M& matrix) {
    if constexpr (requires { matrix.GetRowLwb() + matrix.GetColLwb(); })
        return matrix.GetRowLwb() == 0 && matrix.GetColLwb() == 0;
    else
        return true;
}

/// Where a matrix's elements lie. `data` is null if only its accessor can tell.
template <Scalar Stored> struct MatrixStorage {
    const Stored* data = nullptr;
    Index row_stride = 0;    ///< The elements from one row to the next.
    Index column_stride = 0; ///< The elements from one column to the next.

    bool has_contiguous_rows() const { return data != nullptr && column_stride == 1; }
    const Stored* row(std::size_t index) const { return data + static_cast<Index>(index) * row_stride; }
};

template <Scalar Stored> MatrixStorage<Stored> make_storage(const Stored* data, Index row_stride, Index column_stride) {
    return {.data = data, .row_stride = row_stride, .column_stride = column_stride};
}

template <SourceMatrix M> auto storage_of([[maybe_unused]] const M& matrix) {
    if constexpr (RootStorage<M>) {
        const std::size_t columns = columns_of(matrix);
        // A TMatrixTSparse has an array too, but only of the elements that it stores.
        const bool full = static_cast<std::size_t>(matrix.GetNoElements()) == rows_of(matrix) * columns;
        return make_storage(full ? matrix.GetMatrixArray() : nullptr, static_cast<Index>(columns), 1);
    } else if constexpr (EigenStorage<M>) {
        return make_storage(matrix.data(), matrix.rowStride(), matrix.colStride());
    } else {
        return MatrixStorage<double>{};
    }
}

} // namespace tensorloader::tmva::detail
