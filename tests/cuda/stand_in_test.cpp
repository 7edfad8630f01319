// What only the stand-in can show: planted ordering faults, failures of each call, and the calls that are made.
#include "consumer.cuh"

#include <thread>

using stand_in::Fault;
using tl::Residency;

namespace {

/// Whether an epoch comes out right. `wrong_stream` is a caller that forgets to set a library's stream.
bool epoch_is_right(const stand_in::Settings& settings, Residency residency, bool wrong_stream = false) {
    stand_in::reset(settings);
    HastyCaller caller;
    auto loader = caller.make_loader(residency, 0);
    cudaStream_t on = wrong_stream ? nullptr : caller.stream.get();
    for (auto& batch : loader) caller.take(batch, on);
    return caller.seen(on) == iota(HastyCaller::rows * HastyCaller::batches);
}

} // namespace

TEST_CASE("the ring is right in lazy order and in 100 random orders") {
    for (std::uint64_t seed = 0; seed <= 100; ++seed)
        for (const Residency residency : {Residency::host, Residency::device})
            CHECK(epoch_is_right({.seed = seed}, residency));
}

TEST_CASE("each planted ordering fault is caught, in lazy order and in some random orders") {
    for (const Fault fault : {Fault::pinned_rewritten, Fault::no_wait_for_ready, Fault::no_wait_for_consumed,
                              Fault::consumed_too_early, Fault::ready_too_early, Fault::none})
        for (const Residency residency : {Residency::host, Residency::device}) {
            INFO("fault " << static_cast<int>(fault) << ", residency " << static_cast<int>(residency));
            const bool wrong_stream = fault == Fault::none;
            // Lazily, a refill that is only a kernel runs when the caller's stream asks for it, which is never too
            // soon.
            if (fault != Fault::consumed_too_early || residency != Residency::device)
                CHECK_FALSE(epoch_is_right({.fault = fault}, residency, wrong_stream));
            int caught = 0;
            for (std::uint64_t seed = 1; seed <= 30; ++seed)
                caught += !epoch_is_right({.seed = seed, .fault = fault}, residency, wrong_stream);
            CHECK(caught > 0);
        }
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
                    DataLoader loader(tl::zip(counting(12), counting(12, 0, "y")),
                                      {.batch_size = 2,
                                       .transforms = {tl::on("x", tl::scale(1), tl::cast(DType::i64))},
                                       .workers = failing % 3 == 0 ? 1 : 0,
                                       .slots = 2},
                                      tl::Cuda{.device = 1, .residency = residency});
                    for (Index taken = 0; taken < 5; ++taken)
                        attempt([&] {
                            const auto batch = loader.next();
                            CHECK((taken == 2 ? xs(batch.clone()) : xs(batch)) == iota(2, 2 * taken));
                        });
                });
                REQUIRE(stand_in::counts().resources == resources);
                REQUIRE(stand_in::current_device() == 0);
                REQUIRE(cudaPeekAtLastError() == cudaSuccess);
                if (stand_in::counts().calls <= failing) break;
            }
            CHECK(errors > 100);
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
    CHECK(make({.device_bytes = 15999}) == Residency::host);
    CHECK(make({.device_bytes = 16000}) == Residency::device);
}

TEST_CASE(
    "streaming takes one copy of the stored bytes a batch, a resident shuffle none, and neither waits for a stream") {
    const auto pixels = tl::array(std::vector<std::uint8_t>(6400), {100, 64}, "x");
    for (const Residency residency : {Residency::host, Residency::device}) {
        stand_in::reset({});
        DataLoader loader(
            tl::zip(pixels, counting(100, 0, "y")),
            {.batch_size = 8, .sampler = tl::Shuffle{}, .transforms = {tl::on("x", tl::scale(2))}, .workers = 0},
            tl::Cuda{.residency = residency});
        stand_in::reset({});
        for (int taken = 0; taken < 10; ++taken) loader.next();
        const stand_in::Counts counts = stand_in::counts();
        CHECK(List{counts.uploads, counts.uploaded_bytes, counts.launches, counts.stream_waits} ==
              (residency == Residency::host ? List{10, Index{10} * 8 * (64 + 8), 10, 0} : List{0, 0, 20, 0}));
    }
}

TEST_CASE("a loader on the caller's device 1 never selects device 0") {
    stand_in::reset({});
    cudaSetDevice(1);
    {
        DataLoader loader(counting(100), {.workers = 2}, tl::Cuda{});
        while (stand_in::counts().launches < 3) std::this_thread::yield(); // The workers have filled slots.
        CHECK(one_epoch(loader) == iota(100));
    }
    CHECK(stand_in::counts().selections[0] == 0);
    cudaSetDevice(0);
}
