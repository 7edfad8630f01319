// Reads batches from a tuple of events and the description of their classes.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/tmva/batch_layout.hpp>
#include <tensorloader/tmva/cache_lines.hpp>
#include <tensorloader/tmva/common.hpp>
#include <tensorloader/tmva/transposer.hpp>

#include <concepts>
#include <cstddef>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace tensorloader::tmva::detail {

/// A tuple like TMVAInput_t, of ROOT's events or ours.
template <class Data>
concept EventData = std::tuple_size<Data>::value == 2 && requires(const Data& data) {
    std::get<0>(data).size();
    std::get<0>(data)[0]->GetNVariables();
    std::get<0>(data)[0]->GetValue(0U);
    std::get<0>(data)[0]->GetNTargets();
    std::get<0>(data)[0]->GetTarget(0U);
    std::get<0>(data)[0]->GetClass();
    std::get<0>(data)[0]->GetWeight();
};

/// An event that lends all its variables at once.
template <class EventType>
concept ListsValues = requires(const EventType& event) {
    { event.GetValues() } -> OneOf<const std::vector<float>&, const std::vector<double>&>;
};

/// Refers to the data and the layout. Each read checks its events, because they may have changed since the last. With
/// `Plain`, variables are read one at a time and nothing is prefetched.
template <EventData Data, bool Plain> class EventSource {
public:
    using EventType = std::remove_cvref_t<decltype(*std::get<0>(std::declval<const Data&>())[0])>;

    EventSource(const Data& data, const BatchLayout& layout) : data_(data), layout_(layout) {
        if (static_cast<std::size_t>(events().size()) < layout.samples)
            fail({"there are ", events().size(), " events, but ", layout.samples, " samples are asked for."});
    }

    /// Events fit either layout, so they do not change the choice.
    bool is_dense() const { return layout_.dense; }

    /// Checks the first event, so that most wrong sizes are found when the loader is made.
    void check() const {
        check_variables(0, event(0).GetNVariables());
        check_targets(0, event(0).GetNTargets());
    }

    /// Writes all the wanted parts in one pass, because reaching an event costs more than reading it.
    template <Scalar T> void read(SampleIndices samples, const BatchParts<T>& to, Transposer& transposer) const {
        const std::size_t count = samples.size();

        // Writes the output and the weight of row i, and returns its event so that the caller can write the input.
        const auto start_row = [&](std::size_t i) -> const EventType& {
            if constexpr (!Plain) prefetch_after(samples, i);
            if (to.output != nullptr) read_output(samples[i], to.output + i, count);
            if (to.weights != nullptr) to.weights[i] = static_cast<T>(event(samples[i]).GetWeight());
            return event(samples[i]);
        };

        if constexpr (!Plain && ListsValues<EventType>) {
            if (to.input != nullptr) {
                // Both ways to transpose call this exactly once for each row, in order.
                const auto variables_of_row = [&](std::size_t i) {
                    const auto& values = start_row(i).GetValues();
                    check_variables(samples[i], values.size());
                    return values.data();
                };
                if (layout_.dense)
                    transposer.gather(count, layout_.width, to.input, variables_of_row);
                else
                    transpose_each_sample(count, to.input, transposer, variables_of_row);
                return;
            }
        }

        const std::size_t matrix_size = layout_.height * layout_.width;
        for (std::size_t i = 0; i < count; ++i) {
            start_row(i);
            if (to.input == nullptr) continue;
            if (layout_.dense)
                read_variables(samples[i], 1, to.input + i, 0, count);
            else
                read_variables(samples[i], layout_.height, to.input + i * matrix_size, 1, layout_.height);
        }
    }

    const EventType& event(std::size_t sample) const {
        const auto& pointer = events()[sample];
        if (pointer == nullptr) fail({"event ", sample, " is a null pointer."});
        return *pointer;
    }

    /// Writes an event's variables as a matrix with `rows` rows. Its element (r, c) is variable r * width + c.
    template <Scalar T>
    void read_variables(std::size_t sample, std::size_t rows, T* to, std::size_t row_stride,
                        std::size_t column_stride) const {
        const EventType& source = event(sample);
        check_variables(sample, source.GetNVariables());
        for (std::size_t row = 0; row < rows; ++row) {
            for (std::size_t column = 0; column < layout_.width; ++column) {
                const auto variable = static_cast<unsigned>(row * layout_.width + column);
                to[row * row_stride + column * column_stride] = static_cast<T>(source.GetValue(variable));
            }
        }
    }

    /// Writes the event's targets if it has any. Otherwise a single output is 1 for signal and 0 for background, and
    /// several outputs are the class, one-hot.
    template <Scalar T> void read_output(std::size_t sample, T* to, std::size_t stride) const {
        const EventType& source = event(sample);
        const std::size_t outputs = layout_.outputs;
        const std::size_t targets = source.GetNTargets();
        if (targets != 0) {
            check_targets(sample, targets);
            for (unsigned j = 0; j < outputs; ++j) to[j * stride] = static_cast<T>(source.GetTarget(j));
        } else if (outputs == 1) {
            *to = class_info().IsSignal(&source) ? 1 : 0;
        } else if (outputs > 1) {
            const auto class_id = static_cast<std::size_t>(source.GetClass());
            if (class_id >= outputs)
                fail({"event ", sample, " has the class ", class_id, ", but there are ", outputs,
                      " outputs. Classes count from 0."});
            for (std::size_t j = 0; j < outputs; ++j) to[j * stride] = j == class_id ? 1 : 0;
        }
    }

private:
    auto& events() const { return std::get<0>(data_); }
    auto& class_info() const { return std::get<1>(data_); }

    /// Three dependent loads lead to a row's input: the pointer in the list, the event, and its variables. This
    /// prefetches the first two for rows after row i, the pointer further ahead. The transposer prefetches the third.
    TENSORLOADER_INLINE void prefetch_after(SampleIndices samples, std::size_t i) const {
        constexpr std::size_t ahead = Transposer::lookahead;
        if (i + 2 * ahead < samples.size()) __builtin_prefetch(&events()[samples[i + 2 * ahead]]);
        if (i + ahead < samples.size())
            prefetch_bytes(std::to_address(events()[samples[i + ahead]]), sizeof(EventType));
    }

    /// Writes a column-major matrix for each sample, from its row-major variables. It prefetches the next sample's.
    template <Scalar T, std::invocable<std::size_t> VariablesOfRow>
    void transpose_each_sample(std::size_t count, T* to, Transposer& transposer,
                               VariablesOfRow variables_of_row) const {
        const std::size_t height = layout_.height;
        const std::size_t width = layout_.width;
        auto next = variables_of_row(0);
        using Stored = std::remove_cvref_t<decltype(*next)>;
        const Stored** rows = transposer.address_scratch<Stored>(2 * height);
        const Stored** next_rows = rows + height;
        for (std::size_t i = 0; i < count; ++i) {
            const auto current = next;
            if (i + 1 < count) next = variables_of_row(i + 1);
            for (std::size_t row = 0; row < height; ++row) {
                rows[row] = current + row * width;
                next_rows[row] = next + row * width;
            }
            transposer.transpose(rows, next_rows, height, width, to + i * height * width);
        }
    }

    void check_targets(std::size_t sample, std::size_t targets) const {
        if (targets != 0 && targets < layout_.outputs)
            fail({"event ", sample, " has ", targets, " targets, but ", layout_.outputs, " outputs are asked for."});
    }

    void check_variables(std::size_t sample, std::size_t variables) const {
        const std::size_t needed = layout_.dense ? layout_.width : layout_.height * layout_.width;
        if (variables < needed)
            fail({"event ", sample, " has ", variables, " variables, but ", needed, " are asked for."});
    }

    const Data& data_;
    const BatchLayout& layout_;
};

} // namespace tensorloader::tmva::detail
