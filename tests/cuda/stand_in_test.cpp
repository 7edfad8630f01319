// What only the stand-in can show: planted ordering faults, failures of each call, and the calls that are made.
#include "consumer.cuh"
#include "support/sequences.hpp"

#include <thread>

using stand_in::Fault;
using tl::Residency;

namespace {

/// One way to use a loader.
struct Use {
    Residency residency;
    bool sends_indices = false;
    bool on_further_stream = false;
};

bool epoch_is_right(const stand_in::Settings& settings, const Use& use) {
    stand_in::reset(settings);
    HastyCaller caller;
    const gpu::Stream further = use.on_further_stream ? gpu::make_stream() : nullptr;
    const List order = use.sends_indices ? HastyCaller::mixed_order() : ascending_order();
    return caller.epoch(use.residency, 0, order, further.get()) == order;
}

/// Whether the lazy order, or one of some random ones, shows the fault.
bool is_caught(Fault fault, const Use& use) {
    for (std::uint64_t seed = 0; seed <= 100; ++seed)
        if (!epoch_is_right({.seed = seed, .fault = fault}, use)) return true;
    return false;
}

/// What 10 batches of two fields take, once every slot has been used.
stand_in::Counts counts_of_ten_batches(Residency residency, const tl::AnySampler& sampler) {
    stand_in::reset({});
    const auto pixels = tl::array(std::vector<std::uint8_t>(64000), {1000, 64}, "x");
    const tl::LoaderOptions options{
        .batch_size = 8, .sampler = sampler, .transforms = {tl::on("x", tl::scale(2))}, .workers = 0};
    DataLoader loader(tl::zip(pixels, counting(1000, 0, "y")), options, tl::Cuda{.residency = residency});
    for (int taken = 0; taken < 10; ++taken) loader.next();
    stand_in::reset({});
    for (int taken = 0; taken < 10; ++taken) loader.next();
    return stand_in::counts();
}

/// Runs `work` on a new thread that has selected device 1, and returns how often anything used device 0.
template <std::invocable Work> long uses_of_device_0(Work work) {
    stand_in::reset({});
    std::thread([&] {
        cudaSetDevice(1);
        work();
    }).join();
    CHECK(stand_in::counts().uses_of_device[1] > 10);
    return stand_in::counts().uses_of_device[0];
}

} // namespace

TEST_CASE("the ring is right in lazy order and in 50 random orders") {
    for (std::uint64_t seed = 0; seed <= 50; ++seed)
        for (const bool further : {false, true}) {
            CHECK(epoch_is_right({.seed = seed}, {.residency = Residency::host, .on_further_stream = further}));
            CHECK(epoch_is_right({.seed = seed}, {.residency = Residency::device, .on_further_stream = further}));
            CHECK(epoch_is_right({.seed = seed}, {Residency::device, /*sends_indices=*/true, further}));
        }
}

TEST_CASE("the loss of any one wait or event is caught") {
    const Use streamed{.residency = Residency::host};
    CHECK(is_caught(Fault::host_does_not_wait, streamed));
    CHECK(is_caught(Fault::caller_does_not_wait, streamed));
    CHECK(is_caught(Fault::others_do_not_wait, streamed));
    CHECK(is_caught(Fault::caller_marks_early, streamed));
    CHECK(is_caught(Fault::others_mark_early, streamed));
    CHECK(is_caught(Fault::host_does_not_wait, {.residency = Residency::device, .sends_indices = true}));
    for (const Residency residency : {Residency::host, Residency::device}) {
        const Use further{.residency = residency, .on_further_stream = true};
        CHECK(is_caught(Fault::caller_does_not_wait, further));
        CHECK(is_caught(Fault::caller_marks_early, further));
        CHECK(is_caught(Fault::others_do_not_wait, further));
        CHECK(is_caught(Fault::others_mark_early, further));
    }
}

TEST_CASE("work on another stream without use_on is caught") {
    for (const Residency residency : {Residency::host, Residency::device}) {
        stand_in::reset({});
        HastyCaller caller;
        auto loader =
            HastyCaller::make_loader({.stream = caller.stream.get(), .residency = residency}, 0, ascending_order());
        for (auto& batch : loader) caller.take(batch, nullptr);
        CHECK(caller.seen(nullptr) != ascending_order());
    }
}

TEST_CASE("a further stream of another device is refused at once") {
    stand_in::reset({});
    const gpu::Stream on_device_0 = gpu::make_stream();
    DataLoader loader(counting(10), {}, tl::Cuda{.device = 1});
    const auto batch = loader.next();
    CHECK_ERROR("adding a stream to a batch: cudaErrorInvalidResourceHandle", batch.use_on(on_device_0.get()));
    CHECK_ERROR("Use a stream that you have created", batch.use_on(cudaStreamPerThread));
    CHECK(xs(batch) == List{0});
}

TEST_CASE("a batch that one short-lived thread takes and the next drops does not use device 0") {
    const auto work = [] {
        DataLoader loader(counting(100), {}, tl::Cuda{});
        tl::Batch<tl::Cuda> batch;
        std::thread([&] {
            cudaSetDevice(1);
            batch = loader.next();
        }).join();
        std::thread([&] { batch = {}; }).join();
    };
    CHECK(uses_of_device_0(work) == 0);
}

TEST_CASE("refilling a slot does not make the host wait for the caller's work on the batch before") {
    stand_in::reset({});
    HastyCaller caller;
    auto loader =
        HastyCaller::make_loader({.stream = caller.stream.get(), .residency = Residency::host}, 0, ascending_order());
    const gpu::Event first_work_done = gpu::make_event();
    caller.take(loader.next(), caller.stream.get());
    {
        // The stand-in runs only what the host waits for, so this event tells whether anything has.
        const auto batch = loader.next();
        cudaEventRecord(first_work_done.get(), caller.stream.get());
    }
    for (int slot = 0; slot < 3; ++slot) loader.next();
    CHECK(cudaEventQuery(first_work_done.get()) == cudaErrorNotReady);
    cudaGetLastError();
}

TEST_CASE("a batch that is dropped after the caller has changed device still holds up its slot's next fill") {
    stand_in::reset({});
    HastyCaller caller;
    auto loader = HastyCaller::make_loader({.residency = Residency::host}, 0, ascending_order());
    for (Index taken = 0; taken < HastyCaller::batches; ++taken) {
        cudaSetDevice(0);
        const auto batch = loader.next();
        caller.take(batch, nullptr);
        cudaSetDevice(1);
    }
    cudaSetDevice(0);
    CHECK(caller.seen(nullptr) == ascending_order());
    CHECK(cudaPeekAtLastError() == cudaSuccess);
}

TEST_CASE("a failure of any one call, or of all from it on, is an error that leaks nothing and spoils no batch") {
    for (const Residency residency : {Residency::host, Residency::device})
        for (const bool sticky : {false, true}) {
            int errors = 0;
            for (long failing = 0;; ++failing) {
                INFO("call " << failing << ", sticky " << sticky << ", residency " << static_cast<int>(residency));
                stand_in::reset(
                    {.seed = static_cast<std::uint64_t>(failing % 2), .failing_call = failing, .sticky = sticky});
                const long resources = stand_in::counts().resources;
                const auto attempt = [&](auto action) {
                    try {
                        action();
                    } catch (const tl::Error& error) {
                        ++errors;
                        check_mentions(error.what(), "cudaErrorLaunchFailure", __LINE__);
                    }
                };
                attempt([&] {
                    DataLoader loader(residency == Residency::host ? tl::zip(counting(12), sequences(iota(12)))
                                                                   : counting(12),
                                      {.batch_size = 2,
                                       .transforms = {tl::on("x", tl::scale(1), tl::cast(DType::i64))},
                                       .workers = failing % 3 == 0 ? 1 : 0,
                                       .slots = 2},
                                      tl::Cuda{.device = 1, .residency = residency});
                    for (Index taken = 0; taken < 5; ++taken)
                        attempt([&] {
                            const auto batch = loader.next();
                            if (taken == 1) batch.use_on(nullptr);
                            CHECK((taken == 2 ? xs(batch.clone()) : xs(batch)) == iota(2, 2 * taken));
                        });
                });
                REQUIRE(stand_in::counts().resources == resources);
                REQUIRE(stand_in::current_device() == 0);
                REQUIRE(cudaPeekAtLastError() == cudaSuccess);
                if (stand_in::counts().calls <= failing) break;
            }
            CHECK(errors > 50);
        }
}

TEST_CASE("a missing driver or device, and too little memory, are named with a remedy") {
    const auto make = [](const stand_in::Settings& settings, Residency residency = Residency::automatic) {
        stand_in::reset(settings);
        return DataLoader(counting(1000), {.batch_size = 10, .workers = 0}, tl::Cuda{.residency = residency})
            .stats()
            .residency;
    };
    CHECK_ERROR("cudaErrorInsufficientDriver (from the stand-in). Install",
                make({.count_status = cudaErrorInsufficientDriver}));
    CHECK_ERROR("cudaErrorNoDevice (from the stand-in). Check", make({.count_status = cudaErrorNoDevice}));
    CHECK_ERROR("device memory: cudaErrorMemoryAllocation (from the stand-in). Use a smaller",
                make({.device_bytes = 200}));
    CHECK_ERROR("pinned memory: cudaErrorMemoryAllocation", make({.pinned_bytes = 200}));
    CHECK_ERROR("the data has 8000 bytes, and the device has 7000 free",
                make({.device_bytes = 7000}, Residency::device));
    // The data has 8000 bytes, and five slots of ten rows have 400.
    CHECK(make({.device_bytes = 16799}) == Residency::host);
    CHECK(make({.device_bytes = 16800}) == Residency::device);
}

TEST_CASE("a resident batch is one launch for all its fields, in three calls") {
    for (const tl::AnySampler& sampler : {tl::AnySampler(tl::Shuffle{}), tl::AnySampler(tl::Sequential{})}) {
        const stand_in::Counts counts = counts_of_ten_batches(Residency::device, sampler);
        CHECK(List{counts.calls, counts.launches, counts.uploads, counts.stream_waits} == List{30, 10, 0, 0});
    }
}

TEST_CASE("a resident batch that sends its indices takes one more call, and no copy") {
    const stand_in::Counts counts = counts_of_ten_batches(Residency::device, tl::BlockShuffle{});
    CHECK(List{counts.calls, counts.launches, counts.uploads, counts.stream_waits} == List{40, 10, 0, 0});
}

TEST_CASE("a streamed batch is one copy of the stored bytes and one launch, in eight calls") {
    const stand_in::Counts counts = counts_of_ten_batches(Residency::host, tl::Shuffle{});
    CHECK(List{counts.calls, counts.launches, counts.uploads, counts.stream_waits} == List{80, 10, 10, 0});
    CHECK(counts.uploaded_bytes == 10 * 8 * (64 + 8));
}

TEST_CASE("of a padded field only the used bytes cross the bus, and memory stops growing with the largest batch") {
    stand_in::reset({});
    const tl::Step pad = tl::pad({.length = 1000, .mask = "mask"});
    DataLoader loader(
        sequences(List{3, 0, 500, 9}),
        {.batch_size = 4, .transforms = {tl::on("tokens", tl::truncate(20), tl::cast(DType::i64), pad)}, .workers = 0},
        tl::Cuda{});
    for (int slot = 0; slot < loader.stats().slots; ++slot) loader.next();
    stand_in::reset({});
    loader.next();
    // The offsets and the lengths take a cache line each.
    CHECK(stand_in::counts().uploaded_bytes == (3 + 20 + 9) * 4 + 2 * 64);
    CHECK(stand_in::counts().allocations == 0);
}

TEST_CASE("a loader has two streams of its own, however many slots") {
    stand_in::reset({});
    DataLoader loader(counting(100), {.workers = 3, .slots = 20}, tl::Cuda{.residency = Residency::host});
    CHECK(one_epoch(loader) == iota(100));
    CHECK(stand_in::counts().streams_made == 2);
}

TEST_CASE("no thread of a loader on device 1 uses device 0") {
    for (const Residency residency : {Residency::host, Residency::device}) {
        const auto work = [&] {
            DataLoader loader(counting(100), {.workers = 2}, tl::Cuda{.residency = residency});
            CHECK(one_epoch(loader) == iota(100));
            tl::Batch<tl::Cuda> batch = loader.next();
            // This thread has never used CUDA. It takes, copies and drops batches, and frees all the loader's memory.
            std::thread([&] {
                auto moved = std::move(loader);
                CHECK(xs(moved.next().clone()) == List{1});
                batch = {};
            }).join();
        };
        CHECK(uses_of_device_0(work) == 0);
    }
}

TEST_CASE("a loader that names device 1 leaves a new thread on device 0, and does not use that") {
    stand_in::reset({});
    std::thread([] {
        CHECK(one_epoch(DataLoader(counting(10), {}, tl::Cuda{.device = 1})) == iota(10));
        CHECK(stand_in::current_device() == 0);
    }).join();
    CHECK(stand_in::counts().uses_of_device[0] == 0);
}

TEST_CASE("threads that push to a loader on device 1 do not use device 0") {
    const auto work = [] {
        tl::PushLoader<tl::Cuda> loader({{"x", DType::i64, {}}}, {.batch_size = 2});
        std::thread pusher([&] {
            for (Index x = 0; x < 20; ++x) CHECK(loader.push({x}));
            loader.close();
        });
        List seen;
        for (auto& batch : loader)
            for (const Index x : xs(batch)) seen.push_back(x);
        pusher.join();
        CHECK(seen == iota(20));
    };
    CHECK(uses_of_device_0(work) == 0);
}
