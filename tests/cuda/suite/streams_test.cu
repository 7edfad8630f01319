// What is particular to Cuda: the order of work on streams, residency and devices.
#include "cuda/architectures.cuh"
#include "cuda/consumer.cuh"

#include <tensorloader/loader/shared_field.hpp>

#include <set>
#include <thread>

using tl::Residency;

static_assert(std::same_as<decltype(tl::DeviceView<float>().begin()), thrust::device_ptr<float>>);

TEST_CASE("a caller that never waits sees every batch whole, on the loader's stream or a further one") {
    for (const Residency residency : {Residency::host, Residency::device})
        for (const int workers : {0, 2})
            for (const List& order : {ascending_order(), HastyCaller::mixed_order()}) {
                const gpu::Stream further = gpu::make_stream();
                CHECK(HastyCaller().epoch(residency, workers, order) == order);
                CHECK(HastyCaller().epoch(residency, workers, order, further.get()) == order);
            }
}

TEST_CASE("threads that take turns on cudaStreamPerThread and never wait see every batch whole") {
    for (const Residency residency : {Residency::host, Residency::device}) {
        HastyCaller caller;
        auto loader =
            HastyCaller::make_loader({.stream = cudaStreamPerThread, .residency = residency}, 0, ascending_order());
        std::vector<gpu::Event> ends;
        for (Index taken = 0; taken < HastyCaller::batches; ++taken) {
            ends.push_back(gpu::make_event());
            std::thread([&] {
                caller.take(loader.next(), cudaStreamPerThread);
                cudaEventRecord(ends.back().get(), cudaStreamPerThread);
            }).join();
        }
        // The last batches are waited for first, which has the stand-in run their work first if it may.
        for (Index i = HastyCaller::batches - 1; i >= 0; --i) cudaEventSynchronize(ends[i].get());
        CHECK(caller.seen(caller.stream.get()) == ascending_order());
    }
}

TEST_CASE("a clone outlives its slot's next fills, without a wait") {
    HastyCaller caller;
    const gpu::Stream further = gpu::make_stream();
    const Cuda arch{.stream = caller.stream.get(), .residency = Residency::host};
    std::vector<tl::Batch<Cuda>> clones;
    for (auto& batch : HastyCaller::make_loader(arch, 1, ascending_order())) clones.push_back(batch.clone());
    for (const auto& clone : clones) {
        clone.use_on(further.get());
        caller.take(clone, further.get());
    }
    clones.clear();
    CHECK(caller.seen(further.get()) == ascending_order());
}

TEST_CASE("a loader may be destroyed after its stream, once its batches are dropped") {
    for (const Residency residency : {Residency::host, Residency::device}) {
        gpu::Stream stream = gpu::make_stream();
        Loader<Cuda> loader(counting(100), {.batch_size = 2}, {.stream = stream.get(), .residency = residency});
        CHECK(xs(loader.next()) == List{0, 1});
        stream = nullptr;
    }
    CHECK(cudaPeekAtLastError() == cudaSuccess);
}

TEST_CASE("a thread that has never used CUDA can work on the last device under a pushed context") {
    int count = 0;
    REQUIRE(cudaGetDeviceCount(&count) == cudaSuccess);
    std::thread([&] {
        {
            const gpu::PushedContext context(count - 1);
            CHECK(context.status() == cudaSuccess);
            CHECK(gpu::current_device() == count - 1);
            CHECK(one_epoch(Loader<Cuda>(counting(5), {.batch_size = 2})) == iota(5));
        }
        CHECK(gpu::current_device() == 0);
    }).join();
}

TEST_CASE("a field that another library holds is on the batch's device, and outlives the batch") {
    DataLoader loader(counting(100), {.batch_size = 2, .slots = 2}, Cuda{.device = 0});
    const tl::detail::SharedField field(detail_lease(loader.next()), "x", tl::FieldPart::values, "a test");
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
    CHECK(Loader<Cuda>(counting(4), {.workers = 3}).stats().workers == 0);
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

TEST_CASE("a resident shuffle gives its indices when they are asked for, also through a clone") {
    const tl::LoaderOptions options{.batch_size = 7, .sampler = tl::Shuffle{}, .shard = {1, 2}};
    Loader<Cuda> loader(counting(100), options, {.residency = tl::Residency::device});
    for (int taken = 0; taken < 12; ++taken) {
        const tl::Batch<Cuda> batch = loader.next();
        const List from_clone = taken % 3 == 0 ? batch.clone().indices() : batch.to_host().indices();
        CHECK(from_clone == xs(batch));
        const tl::Batch<Cuda> next = loader.next();
        const List direct(next.indices().begin(), next.indices().end());
        CHECK(direct == xs(next));
    }
}
