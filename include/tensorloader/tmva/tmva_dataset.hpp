// The dataset behind as_dataset. It reads TMVA's matrices or events a sample at a time, into row-major fields.
#pragma once

#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/shape.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/rows.hpp>
#include <tensorloader/tmva/batch_layout.hpp>
#include <tensorloader/tmva/cache_lines.hpp>
#include <tensorloader/tmva/event_source.hpp>
#include <tensorloader/tmva/matrix_source.hpp>
#include <tensorloader/tmva/source_matrix.hpp>
#include <tensorloader/tmva/transposer.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <tuple>
#include <utility>

namespace tensorloader::tmva::detail {

/// `layout` describes a batch of one sample.
template <Scalar T, class Data> class TmvaDataset final : public tensorloader::detail::WholeRowDataset {
public:
    TmvaDataset(Data data, const BatchLayout& layout)
        : WholeRowDataset(static_cast<Index>(layout.samples), schema_of(layout)), data_(std::move(data)),
          layout_(layout) {}

private:
    void read_whole_rows(std::span<const Index> indices, const RowSet& rows) const override {
        const std::size_t ahead = samples_ahead();
        for (std::size_t k = 0; k < indices.size(); ++k) {
            const auto sample = static_cast<std::size_t>(indices[k]);
            const auto later_sample = static_cast<std::size_t>(indices[std::min(k + ahead, indices.size() - 1)]);
            const BatchParts<T> to{.input = reinterpret_cast<T*>(rows.at(0, k)),
                                   .output = reinterpret_cast<T*>(rows.at(1, k)),
                                   .weights = reinterpret_cast<T*>(rows.at(2, k))};
            if constexpr (MatrixData<Data>)
                read_matrices(sample, later_sample, to);
            else
                read_event(sample, later_sample, to);
        }
    }

    static Schema schema_of(const BatchLayout& layout) {
        const Shape input = layout.dense ? Shape{layout.width} : Shape{layout.height, layout.width};
        return {
            {"input", dtype_of<T>, input}, {"output", dtype_of<T>, {layout.outputs}}, {"weights", dtype_of<T>, {1}}};
    }

    /// How far ahead to prefetch. Converting one large matrix takes long enough for the next one to arrive.
    std::size_t samples_ahead() const {
        constexpr std::size_t large_sample_elements = 256;
        constexpr std::size_t small_samples_ahead = 8;
        if (MatrixData<Data> && layout_.width * layout_.height >= large_sample_elements) return 1;
        return small_samples_ahead;
    }

    /// Writes `sample`, and prefetches `later_sample`.
    void read_matrices(std::size_t sample, std::size_t later_sample, const BatchParts<T>& to) const {
        const MatrixSource<Data, /*Plain=*/false> source(data_, layout_);
        if (layout_.dense) {
            copy_row(source.checked_input(0), sample, later_sample, layout_.width, to.input);
        } else {
            const auto& matrix = source.checked_input(sample);
            // A later matrix that is too small is an error only when it is read itself.
            const auto& later = source.inputs()[later_sample];
            const bool later_fits = rows_of(later) >= layout_.height && columns_of(later) >= layout_.width;
            for (std::size_t row = 0; row < layout_.height; ++row)
                copy_row(matrix, row, later_fits ? later : matrix, row, layout_.width, to.input + row * layout_.width);
        }
        if (layout_.outputs > 0) copy_row(source.checked_outputs(), sample, later_sample, layout_.outputs, to.output);
        copy_row(source.checked_weights(), sample, later_sample, 1, to.weights);
    }

    /// Writes one row of a matrix, and prefetches another row of the same matrix.
    template <SourceMatrix M>
    void copy_row(const M& matrix, std::size_t row, std::size_t later_row, std::size_t width, T* to) const {
        copy_row(matrix, row, matrix, later_row, width, to);
    }

    /// Writes one row of `matrix`, and prefetches a row of `later`.
    template <SourceMatrix M>
    void copy_row(const M& matrix, std::size_t row, const M& later, std::size_t later_row, std::size_t width,
                  T* to) const {
        const auto storage = storage_of(matrix);
        const auto later_storage = storage_of(later);
        if (storage.has_contiguous_rows() && later_storage.has_contiguous_rows()) {
            transposer_.convert_row(storage.row(row), later_storage.row(later_row), width, to);
            return;
        }
        for (std::size_t j = 0; j < width; ++j) to[j] = static_cast<T>(matrix(row, j));
    }

    /// Writes `sample`, and prefetches `later_sample`. It reads one variable at a time, because ROOT's GetValues()
    /// writes to some events, and two workers may read the same event at once.
    void read_event(std::size_t sample, std::size_t later_sample, const BatchParts<T>& to) const {
        const EventSource<Data, /*Plain=*/true> source(data_, layout_);
        prefetch_bytes(std::to_address(std::get<0>(data_)[later_sample]), sizeof(source.event(0)));
        source.read_variables(sample, 1, to.input, 0, 1);
        source.read_output(sample, to.output, 1);
        *to.weights = static_cast<T>(source.event(sample).GetWeight());
    }

    Data data_;
    BatchLayout layout_;
    Transposer transposer_;
};

} // namespace tensorloader::tmva::detail
