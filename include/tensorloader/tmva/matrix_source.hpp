// Reads batches from a tuple of input matrices, outputs and weights.
#pragma once

#include <tensorloader/tmva/batch_layout.hpp>
#include <tensorloader/tmva/cache_lines.hpp>
#include <tensorloader/tmva/common.hpp>
#include <tensorloader/tmva/source_matrix.hpp>
#include <tensorloader/tmva/transposer.hpp>

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <tuple>
#include <type_traits>

namespace tensorloader::tmva::detail {

/// A tuple like TensorInput, of ROOT's matrices, Eigen's or ours.
template <class Data>
concept MatrixData = std::tuple_size<Data>::value == 3 && requires(const Data& data) {
    std::get<0>(data).size();
    requires detail::SourceMatrix<std::remove_cvref_t<decltype(std::get<0>(data)[0])>>;
    requires detail::SourceMatrix<std::remove_cvref_t<decltype(std::get<1>(data))>>;
    requires detail::SourceMatrix<std::remove_cvref_t<decltype(std::get<2>(data))>>;
};

/// Throws unless the matrix has at least so many rows and columns, and counts them from 0.
template <SourceMatrix M>
void check_matrix(const M& matrix, std::size_t rows, std::size_t columns, std::initializer_list<Piece> name) {
    if (rows_of(matrix) < rows || columns_of(matrix) < columns)
        fail({join(name), " is ", rows_of(matrix), " x ", columns_of(matrix), ", but ", rows, " x ", columns,
              " are asked of it. Check the sizes given against the data."});
    if (!counts_from_zero(matrix)) fail({join(name), " has lower bounds other than 0. Shift() it."});
}

/// Refers to the data and the layout. Each read checks the matrices, because they may have changed since the last.
/// With `Plain`, elements are read only through `matrix(row, column)`.
template <MatrixData Data, bool Plain> class MatrixSource {
public:
    MatrixSource(const Data& data, const BatchLayout& layout) : data_(data), layout_(layout) {}

    /// With a batch of one, {1, 1, width} may be dense or convolutional, so there the data decides.
    bool is_dense() const {
        if (!layout_.dense || layout_.batch_size > 1 || inputs().size() <= 1) return layout_.dense;
        return inputs().size() < layout_.samples && rows_of(inputs()[0]) >= layout_.samples;
    }

    /// Checks all but the later input matrices, so that most wrong sizes are found when the loader is made.
    void check() const {
        const std::size_t matrices = inputs().size();
        if (layout_.dense && matrices > 1 && matrices >= layout_.samples && layout_.samples > 1)
            fail({"there are ", matrices, " input matrices for ", layout_.samples,
                  " samples, but a dense layout reads only the first. Use {", layout_.batch_size,
                  ", channels, pixels}."});
        checked_input(0);
        checked_outputs();
        checked_weights();
    }

    template <Scalar T> void read(SampleIndices samples, const BatchParts<T>& to, Transposer& transposer) const {
        if (to.input != nullptr) {
            if (layout_.dense)
                gather_rows(checked_input(0), samples, layout_.width, to.input, transposer);
            else
                transpose_each_sample(samples, to.input, transposer);
        }
        if (to.output != nullptr) gather_rows(checked_outputs(), samples, layout_.outputs, to.output, transposer);
        if (to.weights != nullptr) gather_rows(checked_weights(), samples, 1, to.weights, transposer);
    }

    /// The list of input matrices, unchecked.
    auto& inputs() const { return std::get<0>(data_); }

    /// One sample's matrix or, with a dense layout and `index` 0, the matrix of all samples.
    decltype(auto) checked_input(std::size_t index) const {
        const auto& list = inputs();
        const std::size_t needed = layout_.dense ? 1 : layout_.samples;
        if (static_cast<std::size_t>(list.size()) < needed)
            fail({"there are ", list.size(), " input matrices, but ", needed,
                  " are asked for. A dense layout takes one ",
                  "matrix with a row a sample, and a convolutional layout takes a matrix a sample."});
        const std::size_t rows = layout_.dense ? layout_.samples : layout_.height;
        check_matrix(list[index], rows, layout_.width, {"input matrix ", index});
        return list[index];
    }

    /// It may be empty if no outputs are asked for.
    decltype(auto) checked_outputs() const {
        const std::size_t rows = layout_.outputs > 0 ? layout_.samples : 0;
        check_matrix(std::get<1>(data_), rows, layout_.outputs, {"the output matrix"});
        return std::get<1>(data_);
    }

    decltype(auto) checked_weights() const {
        check_matrix(std::get<2>(data_), layout_.samples, 1, {"the weight matrix"});
        return std::get<2>(data_);
    }

private:
    /// A matrix object holds the address of its elements, so it is prefetched this many samples before they are read.
    static constexpr std::size_t objects_ahead = 4;
    /// Some matrix objects are large, but their sizes and that address come first.
    static constexpr std::size_t object_prefetch_bytes = 128;

    /// Sets to[j * samples.size() + i] to matrix(samples[i], j), for each column j below `width`.
    template <SourceMatrix M, Scalar T>
    static void gather_rows(const M& matrix, SampleIndices samples, std::size_t width, T* to, Transposer& transposer) {
        if constexpr (!Plain) {
            const auto storage = storage_of(matrix);
            if (storage.has_contiguous_rows() && width > 1) {
                transposer.gather(samples.size(), width, to, [&](std::size_t i) { return storage.row(samples[i]); });
                return;
            }
        }
        for (std::size_t j = 0; j < width; ++j) {
            for (const std::size_t sample : samples) {
                *to = static_cast<T>(matrix(sample, j));
                ++to;
            }
        }
    }

    /// Writes a column-major matrix for each sample.
    template <Scalar T> void transpose_each_sample(SampleIndices samples, T* to, Transposer& transposer) const {
        const std::size_t height = layout_.height;
        const std::size_t width = layout_.width;
        for (std::size_t i = 0; i < samples.size(); ++i) {
            const auto& matrix = checked_input(samples[i]);
            T* target = to + i * height * width;
            if constexpr (!Plain) {
                const std::size_t last = samples.size() - 1;
                const auto& later = inputs()[samples[std::min(i + objects_ahead, last)]];
                prefetch_bytes(&later, std::min(sizeof later, object_prefetch_bytes));
                const auto next = storage_of(checked_input(samples[std::min(i + 1, last)]));
                if (transpose_from_storage(storage_of(matrix), next, target, transposer)) continue;
            }
            for (std::size_t column = 0; column < width; ++column)
                for (std::size_t row = 0; row < height; ++row)
                    target[column * height + row] = static_cast<T>(matrix(row, column));
        }
    }

    /// Writes one sample's matrix straight from its storage, and prefetches `next`. Returns false, and writes nothing,
    /// if the storage does not allow that.
    template <Scalar Stored, Scalar T>
    bool transpose_from_storage(const MatrixStorage<Stored>& current, MatrixStorage<Stored> next, T* to,
                                Transposer& transposer) const {
        const std::size_t height = layout_.height;
        const std::size_t width = layout_.width;
        if (current.data == nullptr) return false;

        const bool same_strides = next.row_stride == current.row_stride && next.column_stride == current.column_stride;
        if (next.data == nullptr || !same_strides) next = current;

        // A matrix that is column-major already is converted as one long row.
        if (current.row_stride == 1 && current.column_stride == static_cast<Index>(height)) {
            transposer.convert_row(current.data, next.data, height * width, to);
            return true;
        }

        if (!current.has_contiguous_rows()) return false;
        const Stored** rows = transposer.address_scratch<Stored>(2 * height);
        const Stored** next_rows = rows + height;
        for (std::size_t row = 0; row < height; ++row) {
            rows[row] = current.row(row);
            next_rows[row] = next.row(row);
        }
        transposer.transpose(rows, next_rows, height, width, to);
        return true;
    }

    const Data& data_;
    const BatchLayout& layout_;
};

} // namespace tensorloader::tmva::detail
