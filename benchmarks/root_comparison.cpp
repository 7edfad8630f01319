// Runs ROOT's TTensorDataLoader and ours on the same ROOT objects: byte for byte over seeded shapes, then against the
// clock.
#include <tensorloader/tmva.hpp>

#include <RVersion.h>
#include <TMVA/DNN/Architectures/Cpu.h>
#include <TMVA/DNN/TensorDataLoader.h>
#include <TMVA/DataSetInfo.h>
#include <TMVA/MsgLogger.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <iterator>
#include <memory>
#include <random>
#include <vector>

namespace ours = tensorloader::tmva;
namespace root = TMVA::DNN;
using Size = std::size_t;
using Extents = std::vector<Size>;

struct Case {
    Size samples;
    Size batch;
    Extents sample; ///< {c, h, w}
    bool dense;
    Size outputs;
    Size streams = 1;
    Size spare = 0; ///< Columns or variables that are not read.
    bool targets = false;

    Extents layout() const {
        return dense ? Extents{1, batch, sample[2]} : Extents{batch, sample[0], sample[1] * sample[2]};
    }
};

/// Every bit of the mantissa is random, so that rounding shows.
double draw(std::mt19937_64& random) { return std::uniform_real_distribution<double>(-4, 4)(random); }

struct Matrices {
    Matrices(const Case& c, std::mt19937_64& random)
        : outputs(filled(c.samples, c.outputs, random)), weights(filled(c.samples, 1, random)) {
        const Extents layout = c.layout();
        inputs.reserve(c.dense ? 1 : c.samples);
        while (inputs.size() < inputs.capacity())
            inputs.push_back(filled(c.dense ? c.samples : layout[1], layout[2] + c.spare, random));
    }

    static TMatrixT<double> filled(Size rows, Size columns, std::mt19937_64& random) {
        TMatrixT<double> matrix(static_cast<int>(rows), static_cast<int>(columns));
        std::generate_n(matrix.GetMatrixArray(), rows * columns, [&] { return draw(random); });
        return matrix;
    }

    std::vector<TMatrixT<double>> inputs;
    TMatrixT<double> outputs;
    TMatrixT<double> weights;
    root::TensorInput data{inputs, outputs, weights};
};

struct Events {
    Events(const Case& c, std::mt19937_64& random) {
        const bool signal_first = random() % 2 == 0;
        info.AddClass(signal_first ? "Signal" : "Background");
        info.AddClass(signal_first ? "Background" : "Signal");
        std::vector<float> values(c.sample[0] * c.sample[1] * c.sample[2] + c.spare);
        std::vector<float> targets(c.targets ? c.outputs : 0);
        for (Size i = 0; i < c.samples; ++i) {
            for (float& value : values) value = static_cast<float>(draw(random));
            for (float& value : targets) value = static_cast<float>(draw(random));
            const auto class_id = static_cast<unsigned>(random() % std::max<Size>(c.outputs, 2));
            const double weight = draw(random);
            const double boost = 5 + draw(random);
            owned.push_back(std::make_unique<TMVA::Event>(values, targets, class_id, weight, boost));
            events.push_back(owned.back().get());
        }
    }

    std::vector<std::unique_ptr<TMVA::Event>> owned;
    std::vector<TMVA::Event*> events;
    TMVA::DataSetInfo info;
    root::TMVAInput_t data{events, info};
};

template <class Loader, class Data> Loader make(const Data& data, const Case& c) {
    return Loader(data, c.samples, c.batch, c.sample, c.layout(), c.outputs, c.streams);
}

template <class A, class B> bool same_bytes(A& a, B& b) {
    return a.GetSize() == b.GetSize() &&
           std::memcmp(a.GetRawDataPointer(), b.GetRawDataPointer(), a.GetSize() * sizeof *a.GetRawDataPointer()) == 0;
}

struct Tally {
    long batches = 0;
    long differing = 0;
};

/// An epoch in order, two shuffled ones, and one that is shuffled after a single batch.
template <template <class> class Arch, class T, class Data>
void compare(const Data& data, const Case& c, Tally& tally) {
    auto theirs = make<root::TTensorDataLoader<Data, root::TCpu<T>>>(data, c);
    auto mine = make<ours::TTensorDataLoader<Data, Arch<T>>>(data, c);
    std::mt19937 their_rng(c.samples);
    std::mt19937 my_rng(c.samples);
    for (int epoch = 0; epoch < 4; ++epoch) {
        if (epoch == 3) {
            theirs.GetTensorBatch();
            mine.GetTensorBatch();
        }
        if (epoch > 0) {
            theirs.Shuffle(their_rng);
            mine.Shuffle(my_rng);
        }
        auto at = mine.begin();
        for (auto a : theirs) {
            auto b = *at++;
            const bool same = same_bytes(a.GetInput(), b.GetInput()) && same_bytes(a.GetOutput(), b.GetOutput()) &&
                              same_bytes(a.GetWeights(), b.GetWeights()) &&
                              a.GetInput().GetShape() == b.GetInput().GetShape();
            ++tally.batches;
            tally.differing += same ? 0 : 1;
        }
        tally.differing += at == mine.end() ? 0 : 1;
    }
}

template <class Data> void compare_all(const Data& data, const Case& c, Tally& tally) {
    compare<ours::TCpu, float>(data, c, tally);
    compare<ours::TCpu, double>(data, c, tally);
    compare<ours::TReference, float>(data, c, tally);
    compare<ours::TReference, double>(data, c, tally);
}

bool agrees() {
    Tally tally;
    constexpr int shapes = 500;
    for (int seed = 0; seed < shapes; ++seed) {
        std::mt19937_64 random(seed);
        const auto from = [&](Size low, Size high) { return low + random() % (high - low + 1); };
        Case c{0, from(1, 70), {}, seed % 2 == 0, from(1, 12), from(1, 3), from(0, 2), seed % 3 == 0};
        // ROOT misreads a convolutional batch of one.
        if (!c.dense) ++c.batch;
        c.samples = from(c.batch, 5 * c.batch);
        c.sample = c.dense ? Extents{1, 1, from(1, 90)} : Extents{from(1, 21), from(1, 6), from(1, 7)};
        const long before = tally.differing;
        compare_all(Matrices(c, random).data, c, tally);
        compare_all(Events(c, random).data, c, tally);
        if (tally.differing != before) std::printf("seed %d differs\n", seed);
    }
    std::printf("ROOT %s: %d shapes, %ld batches, %ld differ\n", ROOT_RELEASE, shapes, tally.batches, tally.differing);
    return tally.differing == 0;
}

template <class Loader> double epoch_seconds(Loader& loader) {
    const auto start = std::chrono::steady_clock::now();
    for (auto batch : loader) asm volatile("" : : "r"(batch.GetInput().GetRawDataPointer()) : "memory");
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Medians over epochs that the two loaders run alternately. Shuffling is not timed: both call std::shuffle.
template <class Source> bool race(const char* name, const Case& c) {
    std::mt19937_64 random(1);
    const Source source(c, random);
    using Data = decltype(source.data);
    auto theirs = make<root::TTensorDataLoader<Data, root::TCpu<float>>>(source.data, c);
    auto mine = make<ours::TTensorDataLoader<Data, ours::TCpu<float>>>(source.data, c);
    bool fast = true;
    for (const bool shuffled : {false, true}) {
        std::vector<double> a;
        std::vector<double> b;
        for (int epoch = 0; epoch < 9; ++epoch) {
            if (shuffled) {
                theirs.Shuffle(random);
                mine.Shuffle(random);
            }
            a.push_back(epoch_seconds(theirs));
            b.push_back(epoch_seconds(mine));
        }
        std::sort(a.begin(), a.end());
        std::sort(b.begin(), b.end());
        std::printf("%-30s %-9s ROOT %6.1f ms, tensorloader %5.1f ms, %4.1f times\n", name,
                    shuffled ? "shuffled" : "in order", a[4] * 1e3, b[4] * 1e3, a[4] / b[4]);
        fast = fast && a[4] >= 3 * b[4];
    }
    return fast;
}

/// With any argument, it only compares the bytes.
int main(int argc, char** /*argv*/) {
    TMVA::MsgLogger::InhibitOutput();
    if (!agrees()) return 1;
    if (argc > 1) return 0;
    const bool fast[] = {race<Matrices>("dense 60,000 x 784", {60000, 256, {1, 1, 784}, true, 10}),
                         race<Matrices>("convolutional 60,000 x 1 x 784", {60000, 256, {1, 28, 28}, false, 10}),
                         race<Matrices>("convolutional 60,000 x 4 x 196", {60000, 256, {4, 14, 14}, false, 10}),
                         race<Matrices>("convolutional 60,000 x 28 x 28", {60000, 256, {28, 1, 28}, false, 10}),
                         race<Events>("1,000,000 events x 28", {1000000, 1024, {1, 1, 28}, true, 1})};
    std::printf("at least 3 times as fast throughout: %s\n",
                std::count(fast, std::end(fast), false) == 0 ? "yes" : "no");
}
