// Other kinds of matrices, the kernels for every processor, threads, and the bridge to DataLoader.
#include "support/warnings.hpp"
#include "tmva/sources.hpp"

#include <tensorloader/tensorloader.hpp>

#include <Eigen/Core>

#include <atomic>
#include <thread>

template <class Tuple>
constexpr bool accepts = std::constructible_from<tmva::TTensorDataLoader<tmva::TensorInput, tmva::TCpu<>>, Tuple, int,
                                                 int, int, int, int, int>;
using Owning = std::tuple<std::vector<tmva::Matrix>, tmva::Matrix, tmva::Matrix>;
static_assert(accepts<tmva::TensorInput> && accepts<Owning&> && !accepts<Owning>);
static_assert(!accepts<std::tuple<std::vector<tmva::Matrix>&, tmva::Matrix&, tmva::Matrix&&>>);
static_assert(
    !std::constructible_from<tmva::detail::KeptData<std::tuple<const Eigen::MatrixXd&>>, std::tuple<Eigen::VectorXd&>>);
static_assert(
    !std::constructible_from<tmva::detail::KeptData<tmva::TMVAInput_t>, std::vector<tmva::Event*>&, tmva::DataSetInfo>);
static_assert(!std::constructible_from<tmva::detail::KeptData<tmva::Matrix>, const tmva::Matrix>);

/// It has accessors and no storage.
struct Opaque {
    Opaque(Size height, Size width) : inner(height, width) {}
    Size rows() const { return inner.GetNrows(); }
    Size cols() const { return inner.GetNcols(); }
    double operator()(Size i, Size j) const { return inner(i, j); }
    double& operator()(Size i, Size j) { return inner(i, j); }
    tmva::Matrix inner;
};

using RowMajorFloats = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

TEST_CASE_TEMPLATE("matrices are recognised by what they offer", Matrix, Eigen::MatrixXd, RowMajorFloats, Opaque) {
    for (const Size spare : {0, 2}) {
        check_epochs<tmva::TCpu<float>, double>(MatricesOf<Matrix>(50, 1, 21 + spare, 5, true).data, 50, 18, 1, 21, 5,
                                                true);
        check_epochs<tmva::TCpu<float>, double>(MatricesOf<Matrix>(9, 5 + spare, 21, 5, false).data, 9, 4, 5, 21, 5,
                                                false);
    }
}

TEST_CASE_TEMPLATE("each transposer writes its matrix and nothing else", T, float, double) {
    for (const tl::detail::Isa isa : {tl::detail::Isa::portable, tl::detail::best_isa()})
        for (Size count = 1; count < 38; ++count)
            for (Size width = 1; width < 38; ++width) {
                const Matrices source(count, 1, width, 0, true);
                std::vector<const double*> rows;
                for (Size i = 0; i < count; ++i) rows.push_back(source.inputs[0].GetMatrixArray() + i * width);
                std::vector<T> expected(count * width + 4, -1);
                std::vector<T> direct = expected;
                std::vector<T> gathered = expected;
                for (Size k = 0; k < count * width; ++k) expected[k] = T(input_value(k % count, 0, k / count));
                const tmva::detail::Transposer transposer(isa);
                transposer.transpose(rows.data(), rows.data(), count, width, direct.data());
                transposer.gather(count, width, gathered.data(), [&](Size i) { return rows[i]; });
                CHECK(direct == expected);
                CHECK(gathered == expected);
            }
}

TEST_CASE("copies of a TMVA loader work in threads of their own") {
    const Matrices source(64, 1, 9, 1, true);
    const tmva::TTensorDataLoader<tmva::TensorInput, tmva::TCpu<float>> loader(source.data, 64, 1, 1, 1, 9, 1);
    std::atomic<int> right = 0;
    const auto work = [&right](auto copy) {
        for (Size i = 0; i < 640; ++i)
            right += copy.GetTensorBatch().GetInput()(0, 8) == float(input_value(i % 64, 0, 8));
    };
    std::thread other(work, loader);
    work(loader);
    other.join();
    CHECK(right == 1280);
}

/// A shuffled epoch on workers.
template <class T, class Stored> void check_dataset(const tl::AnyDataset& data, const tl::Shape& input, Index outputs) {
    constexpr tl::DType type = tl::dtype_of<T>;
    REQUIRE(data.schema() == tl::Schema{{"input", type, input}, {"output", type, {outputs}}, {"weights", type, {1}}});
    const Index width = input[input.rank() - 1];
    std::vector<T> seen;
    std::vector<T> expected;
    for (auto& batch : tl::DataLoader(data, {.batch_size = 7, .sampler = tl::Shuffle{}, .workers = 2})) {
        for (const char* field : {"input", "output", "weights"})
            for (const T value : batch.template get<T>(field)) seen.push_back(value);
        for (const Index s : batch.indices())
            for (Index k = 0; k < input.elements(); ++k)
                expected.push_back(T(Stored(input_value(s, k / width, k % width))));
        for (const Index s : batch.indices())
            for (Index j = 0; j < outputs; ++j) expected.push_back(T(Stored(output_value(s, j))));
        for (const Index s : batch.indices()) expected.push_back(T(weight_value(s)));
    }
    CHECK(std::ssize(seen) == 30 * (input.elements() + outputs + 1));
    CHECK(seen == expected);
}

TEST_CASE("as_dataset offers matrices and events to DataLoader") {
    check_dataset<float, double>(tmva::as_dataset(Matrices(30, 1, 21, 3, true).data), {21}, 3);
    check_dataset<double, double>(tmva::as_dataset<double>(Matrices(30, 3, 21, 3, false).data, 2), {3, 21}, 2);
    check_dataset<float, double>(tmva::as_dataset(MatricesOf<Eigen::MatrixXd>(30, 3, 5, 1, false).data), {3, 5}, 1);
    check_dataset<double, float>(tmva::as_dataset<double>(Events(30, 1, 5, 2).data), {5}, 2);
}

TEST_CASE("as_dataset counts the classes, and refuses samples that differ") {
    CHECK(tmva::as_dataset(Events(2, 1, 5, 0).data).schema()[1].shape == tl::Shape{1});
    Events events(3, 1, 5, 0);
    CHECK(tmva::as_dataset(events.data).schema()[1].shape == tl::Shape{3});
    CHECK_ERROR("event 2 has the class 2", tl::DataLoader(tmva::as_dataset(events.data, 2), {.batch_size = 3}).next());
    events.owned[2].SetClass(-1);
    CHECK_ERROR("event 2 has the class 4294967295", tmva::as_dataset(events.data));
    CHECK(tmva::Event({1, 2}, {3}, 0).GetTarget(0) == 3);
    events.owned[1].SetVal(5, 0);
    CHECK_ERROR("event 1 has 6 variables and 0 targets, but the first has 5", tmva::as_dataset(events.data));

    Matrices images(4, 2, 3, 1, false);
    CHECK_ERROR("4 x 1, but 4 x 2", tmva::as_dataset(images.data, 2));
    images.inputs[3] = tmva::Matrix(2, 4);
    CHECK_ERROR("input matrix 3 is 2 x 4, but the first is 2 x 3", tmva::as_dataset(images.data));
    images.inputs.pop_back();
    CHECK_ERROR("4 rows, but the inputs are 3 matrices", tmva::as_dataset(images.data));
}

TEST_CASE("a real number in the place of an event's class is refused, or if it is whole gets one warning") {
    CHECK_ERROR("class is 2.7", tmva::Event({1.F}, 2.7F));
    CHECK_ERROR("class is -1", tmva::Event({1.F}, -1.));
    CHECK_ERROR("class is 0.5", tmva::Event({1.F}, {2.7F}, 0.5));
    CHECK_ERROR("class is 0.5", tmva::Event({1.F}, std::vector{2.7F}, 0.5));
    CHECK_ERROR("class is 0.5", tmva::Event().SetClass(0.5));
    CHECK_NO_WARNING(tmva::Event({1.F}, 2, 0.5));
    CHECK(tmva::Event({1.F}, {2.7F}).GetTarget(0) == 2.7F);
    const auto make_two = [] { CHECK(tmva::Event({1.F}, 2.F).GetClass() + tmva::Event({1.F}, 3.F).GetClass() == 5); };
    CHECK_WARNING("Put a target in braces", make_two());
}
