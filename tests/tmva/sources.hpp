// Matrices and events whose values name their own place, and the check of a batch against them.
#pragma once

#include "support/check.hpp"

#include <tensorloader/tmva.hpp>

#include <algorithm>
#include <numeric>
#include <random>
#include <tuple>
#include <vector>

namespace tmva = tl::tmva;
using Size = std::size_t;
using Sizes = std::vector<Size>;

/// A third keeps the values from being exact in float.
inline double input_value(Size sample, Size r, Size c) { return double(sample * 10000 + r * 100 + c) + 1 / 3.; }
inline double output_value(Size sample, Size j) { return -input_value(sample, 0, j); }
inline double weight_value(Size sample) { return double(sample) / 7; }

template <class Matrix> struct MatricesOf {
    MatricesOf(Size count, Size height, Size width, Size columns, bool dense)
        : inputs(dense ? 1 : count, Matrix(dense ? count : height, width)), outputs(count, columns), weights(count, 1) {
        for (Size s = 0; s < count; ++s) {
            for (Size k = 0; k < height * width; ++k)
                inputs[dense ? 0 : s](dense ? s : k / width, k % width) = input_value(s, k / width, k % width);
            for (Size j = 0; j < columns; ++j) outputs(s, j) = output_value(s, j);
            weights(s, 0) = weight_value(s);
        }
    }

    std::vector<Matrix> inputs;
    Matrix outputs;
    Matrix weights;
    std::tuple<const std::vector<Matrix>&, const Matrix&, const Matrix&> data{inputs, outputs, weights};
};

using Matrices = MatricesOf<tmva::Matrix>;

/// Event s has the class s % 3.
struct Events {
    Events(Size count, Size height, Size width, Size targets) : owned(count) {
        for (Size s = 0; s < count; ++s) {
            for (Size k = 0; k < height * width; ++k) owned[s].SetVal(k, float(input_value(s, k / width, k % width)));
            for (Size j = 0; j < targets; ++j) owned[s].SetTarget(j, float(output_value(s, j)));
            owned[s].SetClass(s % 3);
            owned[s].SetWeight(weight_value(s));
            events.push_back(&owned[s]);
        }
    }

    std::vector<tmva::Event> owned;
    std::vector<tmva::Event*> events;
    tmva::DataSetInfo info;
    tmva::TMVAInput_t data{events, info};
};

/// A batch's one buffer: input, output and weights.
template <class Arch> std::vector<double> memory_of(const tmva::TTensorBatch<Arch>& batch) {
    using T = typename Arch::Scalar_t;
    const T* first = batch.GetInput().GetRawDataPointer();
    REQUIRE(batch.GetOutput().GetRawDataPointer() == first + batch.GetInput().GetSize());
    REQUIRE(batch.GetWeights().GetRawDataPointer() ==
            batch.GetOutput().GetRawDataPointer() + batch.GetOutput().GetSize());
    std::vector<T> values(batch.GetWeights().GetRawDataPointer() + batch.GetWeights().GetSize() - first);
#ifdef __CUDA_RUNTIME_H__
    tl::detail::cuda::copy(values.data(), first, values.size() * sizeof(T), cudaMemcpyDeviceToHost, nullptr);
    tl::detail::cuda::check(cudaStreamSynchronize(nullptr), {"reading a batch"});
#else
    std::copy_n(first, values.size(), values.data());
#endif
    return {values.begin(), values.end()};
}

/// The same by ROOT's offsets. The source holds its inputs and outputs as `Stored`.
template <class T, class Stored = double>
std::vector<double> expected_memory(const Sizes& samples, Size height, Size width, Size outputs, bool dense) {
    const Size batch = samples.size();
    const Size inputs = batch * height * width;
    std::vector<double> values(inputs + batch * outputs + batch);
    for (Size i = 0; i < batch; ++i) {
        for (Size r = 0; r < height; ++r)
            for (Size c = 0; c < width; ++c)
                values[dense ? c * batch + i : i * height * width + c * height + r] =
                    T(Stored(input_value(samples[i], r, c)));
        for (Size j = 0; j < outputs; ++j) values[inputs + j * batch + i] = T(Stored(output_value(samples[i], j)));
        values[inputs + outputs * batch + i] = T(weight_value(samples[i]));
    }
    return values;
}

/// Checks an epoch in order and two shuffled ones, on a source that has more of everything than is asked for.
template <class Arch, class Stored, class Data>
void check_epochs(const Data& data, Size count, Size batch, Size height, Size width, Size outputs, bool dense) {
    tmva::TTensorDataLoader<Data, Arch> loader(data, count, batch, dense ? 1 : batch, dense ? batch : height, width,
                                               outputs, 1 + count % 3);
    Sizes order(count);
    std::iota(order.begin(), order.end(), 0);
    std::mt19937 theirs(count);
    std::mt19937 ours(count);
    for (int epoch = 0; epoch < 3; ++epoch) {
        auto at = order.begin();
        for (auto made : loader) {
            CHECK(memory_of(made) ==
                  expected_memory<typename Arch::Scalar_t, Stored>({at, at + batch}, height, width, outputs, dense));
            at += batch;
        }
        CHECK(Size(order.end() - at) == count % batch);
        std::shuffle(order.begin(), order.end(), theirs);
        loader.Shuffle(ours);
    }
}
