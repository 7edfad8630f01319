// What every architecture's TTensorDataLoader must do.
#include "tmva/sources.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <memory>
#include <string>

#ifndef TMVA_ARCHITECTURES // The CUDA tests have their own.
#define TMVA_ARCHITECTURES tmva::TReference<float>, tmva::TReference<double>, tmva::TCpu<float>, tmva::TCpu<double>
#endif

template <class Arch> using MatrixLoader = tmva::TTensorDataLoader<tmva::TensorInput, Arch>;
template <class Arch> using EventLoader = tmva::TTensorDataLoader<tmva::TMVAInput_t, Arch>;

/// The samples in a batch, told by their weights.
template <class Arch> Sizes samples_in(const tmva::TTensorBatch<Arch>& batch) {
    Sizes samples;
    for (Size i = 0; i < batch.GetWeights().GetNrows(); ++i)
        samples.push_back(std::lround(7 * double(batch.GetWeights()(i, 0))));
    return samples;
}

TEST_CASE_TEMPLATE("TMVA batches have ROOT's layouts and order, exactly, for any shape", Arch, TMVA_ARCHITECTURES) {
    std::mt19937 random(1);
    for (int round = 0; round < 60; ++round) {
        const bool dense = round % 2 == 0;
        const Size batch = round < 12 ? 1 : 1 + random() % 40;
        const Size count = batch + random() % 50;
        const Size outputs = random() % 7;
        const Size height = dense ? 1 : 1 + random() % (round % 4 == 1 ? 3 : 22);
        const Size width = 1 + random() % 37;
        INFO("round " << round);
        check_epochs<Arch, double>(Matrices(count + 1, height, width + round % 3, outputs + 1, dense).data, count,
                                   batch, height, width, outputs, dense);
        check_epochs<Arch, float>(Events(count + 1, height + 1, width, outputs + 1).data, count, batch, height, width,
                                  outputs, dense);
    }
}

TEST_CASE_TEMPLATE("a TMVA input is both a list of matrices and a tensor, and is writable", Arch, TMVA_ARCHITECTURES) {
    using T = typename Arch::Scalar_t;
    const Matrices images(9, 3, 8, 2, false);
    const Matrices table(9, 1, 5, 2, true);
    auto batch = MatrixLoader<Arch>(images.data, 9, 4, {3, 2, 4}, {4, 3, 8}, 2).GetTensorBatch();
    auto& input = batch.GetInput();
    CHECK(input.GetShape() == Sizes{3, 8, 4});
    CHECK(input.GetSize() == 96);
    Size sample = 0;
    for (auto& matrix : input) {
        CHECK(Sizes{matrix.GetNrows(), matrix.GetNcols()} == Sizes{3, 8});
        CHECK(T(matrix(2, 7)) == T(input_value(sample++, 2, 7)));
    }
    CHECK(Sizes{sample, input.size(), static_cast<std::vector<typename Arch::Matrix_t>&>(input).size()} ==
          Sizes{4, 4, 4});
    input[1](2, 3) = 5;
    input(1, 2, 3) += 2;
    batch.GetOutput()(3, 1) = input(1, 2, 3);
    CHECK(memory_of(batch)[96 + 7] == 7);
    CHECK_ERROR("4 matrices, not one", input(0, 0));
    CHECK_ERROR("no matrix 4", input[4]);
    CHECK_ERROR("(3, 0) is outside a matrix of 3 x 8", input(0, 3, 0));
    CHECK_ERROR("(0, 2) is outside a matrix of 4 x 2", batch.GetOutput()(0, 2));

    batch = MatrixLoader<Arch>(table.data, 9, 4, {1, 1, 5}, {1, 4, 5}, 2).GetTensorBatch();
    CHECK(input.GetShape() == Sizes{4, 5});
    CHECK(input.size() == 1);
    CHECK(T(input(3, 4)) == T(input_value(3, 0, 4)));
    CHECK(T(input[0](3, 4)) == T(input_value(3, 0, 4)));

    batch = *MatrixLoader<Arch>(Matrices(2, 1, 6, 1, false).data, 2, 1, {1, 2, 3}, {1, 1, 6}, 1).begin();
    CHECK(input.GetShape() == Sizes{1, 6, 1});
    for (auto& matrix : MatrixLoader<Arch>(table.data, 9, 4, 1, 4, 5, 2).GetTensorBatch().GetInput())
        CHECK(T(matrix(1, 1)) == T(input_value(1, 0, 1)));
}

TEST_CASE_TEMPLATE("an event without targets gives signal or not, or its class one-hot", Arch, TMVA_ARCHITECTURES) {
    Events source(4, 1, 1, 0);
    const auto outputs = [&](Size count) {
        const std::vector<double> all =
            memory_of(EventLoader<Arch>(source.data, 4, 4, 1, 4, 1, count).GetTensorBatch());
        return List(all.begin() + 4, all.end() - 4);
    };
    CHECK(outputs(1) == List{1, 0, 0, 1});
    source.info.AddClass("Background");
    source.info.AddClass("Signal");
    CHECK(outputs(1) == List{0, 1, 0, 0});
    CHECK(outputs(3) == List{1, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0});
    CHECK_ERROR("event 2 has the class 2, but there are 2 outputs", outputs(2));
}

TEST_CASE_TEMPLATE("the TMVA cursor wraps, is not rewound, and advances once a place", Arch, TMVA_ARCHITECTURES) {
    Matrices source(7, 1, 1, 1, true);
    MatrixLoader<Arch> loader(source.data, 7, 2, 1, 2, 1, 1);
    static_assert(std::input_iterator<decltype(loader.begin())>);
    auto at = loader.begin();
    CHECK(samples_in(*at) == Sizes{0, 1});
    CHECK(samples_in(*at) == Sizes{0, 1});
    std::vector<Sizes> seen;
    for (auto batch : loader) seen.push_back(samples_in(batch));
    CHECK(seen == std::vector<Sizes>{{2, 3}, {4, 5}, {0, 1}});

    source.weights(2, 0) = weight_value(99); // The source is read when the batch is asked for.
    CHECK(samples_in(loader.GetTensorBatch()) == Sizes{99, 3});
    std::mt19937 theirs(5);
    std::mt19937 ours(5);
    Sizes order{0, 1, 99, 3, 4, 5, 6};
    std::shuffle(order.begin(), order.end(), theirs);
    loader.Shuffle(ours);
    CHECK(samples_in(loader.GetTensorBatch()) == Sizes{order[4], order[5]});
}

TEST_CASE_TEMPLATE("TMVA buffers are used in rotation, and a held one is never overwritten", Arch, TMVA_ARCHITECTURES) {
    const Matrices source(20, 1, 3, 1, true);
    std::vector<tmva::TTensorBatch<Arch>> held;
    typename Arch::Matrix_t weights;
    {
        MatrixLoader<Arch> loader(tmva::TensorInput(source.inputs, source.outputs, source.weights), 20, 2, 1, 2, 3, 1,
                                  3);
        std::vector<const void*> places;
        for (auto batch : loader) places.push_back(batch.GetInput().GetRawDataPointer());
        CHECK((places[0] != places[1] && places[1] != places[2] && places[0] != places[2]));
        CHECK(std::equal(places.begin() + 3, places.end(), places.begin()));

        weights = loader.GetTensorBatch().GetWeights();
        MatrixLoader<Arch> copy = loader;
        for (int i = 0; i < 9; ++i) held.push_back(loader.GetTensorBatch());
        std::mt19937 rng(1);
        copy.Shuffle(rng);
        for (auto batch : copy) CHECK(batch.GetInput().GetSize() == 6);
        CHECK(samples_in(loader.GetTensorBatch()) == Sizes{0, 1});
    }
    CHECK(double(weights(1, 0)) == doctest::Approx(weight_value(1)));
    for (Size i = 0; i < 9; ++i)
        CHECK(memory_of(held[i]) == expected_memory<typename Arch::Scalar_t>({2 * i + 2, 2 * i + 3}, 1, 3, 1, true));
}

TEST_CASE_TEMPLATE("assigning a TMVA loader takes its data, order and cursor", Arch, TMVA_ARCHITECTURES) {
    const Matrices small(2, 1, 1, 1, true);
    const Matrices large(9, 1, 1, 1, true);
    MatrixLoader<Arch> a(small.data, 2, 2, 1, 2, 1, 1);
    MatrixLoader<Arch> b(large.data, 9, 3, 1, 3, 1, 1);
    b.GetTensorBatch();
    a = b;
    CHECK(samples_in(a.GetTensorBatch()) == Sizes{3, 4, 5});
    CHECK(samples_in(b.GetTensorBatch()) == Sizes{3, 4, 5});
    b = std::move(a);
    CHECK(samples_in(b.GetTensorBatch()) == Sizes{6, 7, 8});
    CHECK_ERROR("moved from", a.GetTensorBatch()); // NOLINT(bugprone-use-after-move)
}

TEST_CASE_TEMPLATE("sizes that do not fit are refused with both numbers", Arch, TMVA_ARCHITECTURES) {
    using Loader = MatrixLoader<Arch>;
    Matrices table(10, 1, 5, 2, true);
    Matrices images(10, 3, 4, 2, false);
    CHECK_ERROR("batch size is 11. It must be from 1 to the number of samples, 10",
                Loader(table.data, 10, 11, 1, 11, 5, 2));
    CHECK_ERROR("batch size is 0", Loader(table.data, 10, 0, 1, 0, 5, 2));
    CHECK_ERROR("nStreams is 0", Loader(table.data, 10, 2, 1, 2, 5, 2, 0));
    CHECK_ERROR("10 x 5, but 11 x 5", Loader(table.data, 11, 2, 1, 2, 5, 2));
    CHECK_ERROR("10 x 5, but 10 x 6", Loader(table.data, 10, 2, 1, 2, 6, 2));
    CHECK_ERROR("output matrix is 10 x 2, but 10 x 3", Loader(table.data, 10, 2, 1, 2, 5, 3));
    const tmva::Matrix empty;
    CHECK_ERROR("weight matrix is 0 x 0, but 10 x 1", Loader({table.inputs, table.outputs, empty}, 10, 2, 1, 2, 5, 2));
    CHECK_ERROR("{3, 3, 4} does not fit a batch of 2", Loader(images.data, 10, 2, 3, 3, 4, 2));
    CHECK_ERROR("{1, 3, 5} does not fit a batch of 2", Loader(table.data, 10, 2, 1, 3, 5, 2));
    CHECK_ERROR("10 input matrices, but 11", Loader(images.data, 11, 2, 2, 3, 4, 2));
    CHECK_ERROR("{1, 2, 2} and the batch layout {1, 2, 4} disagree",
                Loader(table.data, 10, 2, {1, 2, 2}, {1, 2, 4}, 2));
    CHECK_ERROR("{1, 3, 4} and the batch layout {2, 3, 4} disagree",
                Loader(images.data, 10, 2, {1, 3, 4}, {2, 3, 4}, 2));
    CHECK_ERROR("has 2 extents", Loader(table.data, 10, 2, {1, 1, 5}, {2, 5}, 2));
    CHECK_ERROR("10 input matrices for 3 samples", Loader(images.data, 3, 2, 1, 2, 4, 2));
    CHECK_ERROR("64 GiB", EventLoader<Arch>(Events(2, 1, 1, 0).data, 2, 2, 1, 2, 1, Size(-1)));

    Loader loader(images.data, 10, 2, 2, 3, 4, 2);
    images.inputs[1] = tmva::Matrix(3, 3);
    CHECK_ERROR("input matrix 1 is 3 x 3, but 3 x 4", loader.GetTensorBatch());
    CHECK(samples_in(loader.GetTensorBatch()) == Sizes{2, 3});

    Events source(4, 1, 5, 2);
    CHECK_ERROR("4 events, but 5", EventLoader<Arch>(source.data, 5, 2, 1, 2, 5, 2));
    CHECK_ERROR("event 0 has 5 variables, but 6", EventLoader<Arch>(source.data, 4, 2, 2, 2, 3, 2));
    CHECK_ERROR("event 0 has 2 targets, but 3", EventLoader<Arch>(source.data, 4, 2, 1, 2, 5, 3));
    EventLoader<Arch> events(source.data, 4, 2, 1, 2, 5, 1);
    source.owned[1] = tmva::Event({1, 2}, 0);
    source.events[2] = nullptr;
    CHECK_ERROR("event 1 has 2 variables, but 5", events.GetTensorBatch());
    CHECK_ERROR("event 2 is a null pointer", events.GetTensorBatch());
}

/// A user's own data, which cannot be copied.
struct Ramp {
    std::unique_ptr<double> slope;
    Size spill = 0;
};

/// Like TensorInput, but with weights of the user's own.
using Reweighted = std::tuple<std::vector<tmva::Matrix>&, tmva::Matrix&, tmva::Matrix&>;

#define SPECIALISE(Arch)                                                                                               \
    template <> void tmva::TTensorDataLoader<Ramp, Arch>::CopyTensorInput(HostBuffer_t& buffer, IndexIterator_t at) {  \
        for (Size i = 0; i < fBatchHeight; ++i)                                                                        \
            for (Size j = 0; j < fBatchWidth; ++j)                                                                     \
                buffer[j * fBatchHeight + i] = *fData.slope * double(at[i] + 10 * j);                                  \
    }                                                                                                                  \
    template <> void tmva::TTensorDataLoader<Ramp, Arch>::CopyTensorOutput(HostBuffer_t& buffer, IndexIterator_t) {    \
        std::fill_n(buffer.data(), buffer.GetSize(), fNOutputFeatures);                                                \
    }                                                                                                                  \
    template <> void tmva::TTensorDataLoader<Ramp, Arch>::CopyTensorWeights(HostBuffer_t& buffer, IndexIterator_t) {   \
        for (Size i = 0; i < fBatchSize + fData.spill; ++i) buffer[i] = 9;                                             \
    }                                                                                                                  \
    template <>                                                                                                        \
    void tmva::TTensorDataLoader<Reweighted, Arch>::CopyTensorWeights(HostBuffer_t& buffer, IndexIterator_t at) {      \
        HostBuffer_t outputs(fBatchSize);                                                                              \
        CopyTensorOutput(outputs, at);                                                                                 \
        for (Size i = 0; i < fBatchSize; ++i) buffer[i] = -outputs[i];                                                 \
    }

#ifdef __CUDA_RUNTIME_H__
SPECIALISE(tmva::TCuda<float>)
SPECIALISE(tmva::TCuda<double>)
#else
SPECIALISE(tmva::TReference<float>)
SPECIALISE(tmva::TReference<double>)
SPECIALISE(tmva::TCpu<float>)
SPECIALISE(tmva::TCpu<double>)
#endif

TEST_CASE_TEMPLATE("users specialise the three copies for their own data, or one for a known kind", Arch,
                   TMVA_ARCHITECTURES) {
    Ramp ramp{std::make_unique<double>(2)};
    tmva::TTensorDataLoader<Ramp, Arch> borrowing(ramp, 4, 2, 1, 2, 2, 1);
    tmva::TTensorDataLoader<Ramp, Arch> owning(Ramp{std::make_unique<double>(3)}, 4, 2, 1, 2, 2, 1);
    CHECK(memory_of(borrowing.GetTensorBatch()) == std::vector<double>{0, 2, 20, 22, 1, 1, 9, 9});
    CHECK(memory_of(owning.GetTensorBatch()) == std::vector<double>{0, 3, 30, 33, 1, 1, 9, 9});
    ramp.spill = 1;
    CHECK_ERROR("at offset 2 cannot lie in a buffer of 2", borrowing.GetTensorBatch());

    Matrices source(2, 1, 1, 1, true);
    tmva::TTensorDataLoader<Reweighted, Arch> loader(std::tie(source.inputs, source.outputs, source.weights), 2, 2, 1,
                                                     2, 1, 1);
    std::vector<double> expected = expected_memory<typename Arch::Scalar_t>({0, 1}, 1, 1, 1, true);
    expected[4] = expected[0];
    expected[5] = expected[1];
    CHECK(memory_of(loader.GetTensorBatch()) == expected);

    typename Arch::HostBuffer_t one(1);
    typename Arch::HostBuffer_t two(2);
    Sizes samples{1, 2};
    CHECK_ERROR("holds 1 elements, but 2", loader.CopyTensorInput(one, samples.begin()));
    CHECK_ERROR("no sample 2 among 2", loader.CopyTensorInput(two, samples.begin()));
}

#ifndef __CUDA_RUNTIME_H__
/// An event that records each look at its weight and its variables.
struct LoggedEvent : tmva::Event {
    double GetWeight() const {
        *log += 'w';
        return Event::GetWeight();
    }
    const std::vector<float>& GetValues() const {
        *log += 'v';
        return Event::GetValues();
    }
    std::string* log = nullptr;
};

using LoggedInput = std::tuple<const std::vector<LoggedEvent*>&, const tmva::DataSetInfo&>;
using LoggedLoader = tmva::TTensorDataLoader<LoggedInput, tmva::TCpu<float>>;

template <> void LoggedLoader::CopyTensorOutput(HostBuffer_t& buffer, IndexIterator_t samples) {
    if (*samples != 0) throw tl::Error("only the first batch has outputs");
    *std::get<0>(fData)[0]->log += 'U';
    std::fill_n(buffer.data(), buffer.GetSize(), 7);
}

TEST_CASE("a specialisation runs first, and the library then writes the other parts in one pass over the events") {
    std::string log;
    LoggedEvent event{tmva::Event({3}, 0, 5), &log};
    const std::vector<LoggedEvent*> events(4, &event);
    const tmva::DataSetInfo info;
    LoggedLoader loader({events, info}, 4, 2, 1, 2, 1, 1);
    CHECK(memory_of(loader.GetTensorBatch()) == std::vector<double>{3, 3, 7, 7, 5, 5});
    CHECK(log == "Uwvwv");

    // A buffer of the caller's own is written at once, also after a specialisation has thrown.
    CHECK_ERROR("only the first batch", loader.GetTensorBatch());
    LoggedLoader::HostBuffer_t weights(2);
    Sizes samples{1, 2};
    loader.CopyTensorWeights(weights, samples.begin());
    CHECK(weights[1] == 5);
    CHECK(log == "Uwvwvww");
}
#endif
