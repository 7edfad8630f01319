// Offers TMVA's two kinds of data to DataLoader, and works out the sizes that a TTensorDataLoader would be told.
#pragma once

#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/tmva/batch_layout.hpp>
#include <tensorloader/tmva/event_source.hpp>
#include <tensorloader/tmva/kept_data.hpp>
#include <tensorloader/tmva/matrix_source.hpp>
#include <tensorloader/tmva/source_matrix.hpp>
#include <tensorloader/tmva/tmva_dataset.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <tuple>
#include <utility>

namespace tensorloader::tmva {
namespace detail {

/// The layout of a batch of one whole sample of these matrices.
template <MatrixData Data> BatchLayout infer_layout(const Data& data, std::optional<std::size_t> outputs) {
    const auto& inputs = std::get<0>(data);
    const auto& output_matrix = std::get<1>(data);
    const std::size_t matrices = inputs.size();
    const std::size_t samples = rows_of(output_matrix);
    if (matrices == 0) fail({"as_dataset: there are no input matrices."});

    const std::size_t height = rows_of(inputs[0]);
    const bool dense = matrices == 1 && height == samples;
    if (!dense && matrices != samples)
        fail({"as_dataset: the outputs have ", samples, " rows, but the inputs are ", matrices,
              " matrices, the first with ", height,
              " rows. Give one matrix with a row a sample, or a matrix a sample."});
    BatchLayout layout{.samples = samples,
                       .batch_size = 1,
                       .depth = 1,
                       .height = dense ? 1 : height,
                       .width = columns_of(inputs[0]),
                       .outputs = outputs.value_or(columns_of(output_matrix)),
                       .dense = dense};
    MatrixSource<Data, /*Plain=*/true>(data, layout).check();

    // TTensorDataLoader cuts a larger matrix to the sizes that it is given. Here none are given, so one is a mistake.
    for (std::size_t i = 1; i < matrices; ++i)
        if (rows_of(inputs[i]) != height || columns_of(inputs[i]) != layout.width)
            fail({"as_dataset: input matrix ", i, " is ", rows_of(inputs[i]), " x ", columns_of(inputs[i]),
                  ", but the first is ", height, " x ", layout.width, "."});
    return layout;
}

/// A class id of this or more is taken for a mistake, such as -1, unless so many classes are named.
inline constexpr std::size_t max_unnamed_classes = 65536;

/// Events have an output for each target. Without targets, two classes take one output, and more take one each.
inline std::size_t default_outputs(std::size_t targets, std::size_t classes) {
    if (targets != 0) return targets;
    return classes > 2 ? classes : 1;
}

/// The layout of a batch of one whole sample of these events.
template <EventData Data> BatchLayout infer_layout(const Data& data, std::optional<std::size_t> outputs) {
    BatchLayout layout{.samples = std::get<0>(data).size(), .batch_size = 1, .depth = 1, .height = 1, .dense = true};
    if (layout.samples == 0) fail({"as_dataset: there are no events, so the shape of a sample is unknown."});

    const EventSource<Data, /*Plain=*/true> source(data, layout);
    const std::size_t targets = source.event(0).GetNTargets();
    const bool classes_decide_outputs = !outputs && targets == 0;
    std::size_t classes = 0;
    if constexpr (requires { std::get<1>(data).GetNClasses(); }) classes = std::get<1>(data).GetNClasses();
    layout.width = source.event(0).GetNVariables();

    for (std::size_t i = 0; i < layout.samples; ++i) {
        const auto& event = source.event(i);
        if (event.GetNVariables() != layout.width || event.GetNTargets() != targets)
            fail({"as_dataset: event ", i, " has ", event.GetNVariables(), " variables and ", event.GetNTargets(),
                  " targets, but the first has ", layout.width, " and ", targets, "."});
        const auto class_id = static_cast<std::size_t>(event.GetClass());
        if (classes_decide_outputs && class_id >= std::max(classes, max_unnamed_classes))
            fail({"as_dataset: event ", i, " has the class ", event.GetClass(), ". Classes count from 0."});
        classes = std::max(classes, class_id + 1);
    }
    layout.outputs = outputs.value_or(default_outputs(targets, classes));
    return layout;
}

} // namespace detail

/// Every sample, as the row-major fields "input", "output" [K] and "weights" [1]. The input is [W] for events or one
/// matrix, and [H, W] for a matrix a sample. K is by default the outputs' columns, the targets, the classes if there
/// are more than two, or 1. The tuple is copied: what it refers to is borrowed.
template <Scalar T = float, class Data>
AnyDataset
as_dataset(Data data,
           std::optional<std::size_t> outputs = {}) requires detail::MatrixData<Data> || detail::EventData<Data> {
    static_assert(!detail::refers_to_temporary<Data>, "The tuple refers to a temporary. Give that a name.");
    const detail::BatchLayout layout = detail::infer_layout(data, outputs);
    return detail::make_dataset<detail::TmvaDataset<T, Data>>(std::move(data), layout);
}

} // namespace tensorloader::tmva
