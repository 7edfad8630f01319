// What is particular to Cuda: the order of work on streams, residency and devices.
#include "cuda/architectures.cuh"
#include "cuda/consumer.cuh"

#include <tensorloader/loader/shared_field.hpp>

#include <set>

using tl::Residency;

static_assert(std::same_as<decltype(tl::DeviceView<float>().begin()), thrust::device_ptr<float>>);

TEST_CASE("a caller that never waits sees every batch whole") {
    for (const Residency residency : {Residency::host, Residency::device})
        for (const int workers : {0, 2}) {
            HastyCaller caller;
            for (auto& batch : caller.make_loader(residency, workers)) caller.take(batch, caller.stream.get());
            CHECK(caller.seen(caller.stream.get()) == iota(HastyCaller::rows * HastyCaller::batches));
        }
}

TEST_CASE("a clone outlives its slot's next fills, without a wait") {
    HastyCaller caller;
    std::vector<tl::Batch<Cuda>> clones;
    for (auto& batch : caller.make_loader(Residency::host, 1)) clones.push_back(batch.clone());
    for (const auto& clone : clones) caller.take(clone, caller.stream.get());
    clones.clear();
    CHECK(caller.seen(caller.stream.get()) == iota(HastyCaller::rows * HastyCaller::batches));
}

TEST_CASE("a field that another library holds is on the batch's device, and outlives the batch") {
    DataLoader loader(counting(100), {.batch_size = 2, .slots = 2}, Cuda{.device = 0});
    const tl::detail::SharedField field(detail_lease(loader.next()), "x", "a test");
    for (int taken = 0; taken < 5; ++taken) loader.next();
    List held(2);
    gpu::copy(held.data(), field.data, 16, cudaMemcpyDeviceToHost, nullptr);
    cudaStreamSynchronize(nullptr);
    CHECK(held == List{0, 1});
    CHECK(field.device == 0);
}

TEST_CASE("slots are used in rotation, and views give Thrust iterators") {
    Loader<Cuda> loader(counting(100), {.batch_size = 5, .workers = 0, .slots = 3});
    std::vector<const Index*> places;
    for (auto& batch : loader) {
        const tl::DeviceView<Index> x = batch.get<Index>("x");
        REQUIRE(x.end() - x.begin() == 5);
        places.push_back(thrust::raw_pointer_cast(x.begin()));
    }
    CHECK(std::set<const Index*>(places.begin(), places.begin() + 3).size() == 3);
    CHECK(std::equal(places.begin() + 3, places.end(), places.begin()));
}

TEST_CASE("data in memory is resident unless told otherwise, and stats say so") {
    const auto in_use = [](const tl::AnyDataset& data, Residency asked) {
        return Loader<Cuda>(data, {}, {.residency = asked}).stats().residency;
    };
    const tl::AnyDataset mixed = tl::zip(counting(4), generated(4, 0, "y"));
    CHECK(in_use(tl::split(counting(4), 0.5).first, Residency::automatic) == Residency::device);
    CHECK(in_use(counting(4), Residency::host) == Residency::host);
    CHECK(in_use(mixed, Residency::automatic) == Residency::host);
    CHECK_ERROR("\"y\" does not lie in memory", in_use(mixed, Residency::device));
}

TEST_CASE("a dataset that is uploaded in several pieces arrives whole") {
    const tl::LoaderOptions options{.batch_size = 5000, .sampler = tl::Shuffle{}};
    const tl::AnyDataset data = counting(5000000);
    CHECK(xs(Loader<Cuda>(data, options, {.residency = Residency::device}).next()) ==
          xs(Loader<Reference>(data, options).next()));
}

TEST_CASE("a bad device id is refused") {
    CHECK_ERROR("Cuda{.device = 999}: cudaErrorInvalidDevice", Loader<Cuda>(counting(1), {}, {.device = 999}));
    CHECK_ERROR("Cuda{.device = -1}", Loader<Cuda>(counting(1), {}, {.device = -1}));
}
