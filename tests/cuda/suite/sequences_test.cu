// Variable fields on Cuda.
#include "cuda/architectures.cuh"

#include "contract/sequences_test.cpp" // NOLINT(bugprone-suspicious-include)

TEST_CASE("a variable field is streamed, and its offsets are on the device") {
    const tl::AnyDataset data = sequences({2, 1});
    Loader<Cuda> loader(data,
                        {.batch_size = 2, .transforms = {tl::on("tokens", tl::pad({.value = 3, .mask = "mask"}))}});
    CHECK(loader.stats().residency == tl::Residency::host);
    const tl::Batch<Cuda> batch = loader.next();
    const tl::DeviceView<std::int32_t> on_device = batch.offsets("tokens");
    Tokens offsets(3);
    gpu::copy(offsets.data(), on_device.data(), 3 * Index{sizeof(std::int32_t)}, cudaMemcpyDeviceToHost, nullptr);
    gpu::check(cudaStreamSynchronize(nullptr), {"reading the test's results"});
    CHECK(offsets == Tokens{0, 2, 3});
    CHECK(values<std::int32_t>(batch, "tokens") == Tokens{1, 2, 1001, 3});
    CHECK_ERROR("\"tokens\" varies in length", Loader<Cuda>(data, {}, {.residency = tl::Residency::device}));
}

TEST_CASE("a caller that never waits sees every batch of sequences whole, while the slots grow") {
    constexpr Index samples = 30;
    const List lengths = iota(samples);
    const tl::AnyDataset data = sequences(lengths);
    const Tokens expected = tl::column<std::int32_t>(data, "tokens");
    const Index expected_bytes = std::ssize(expected) * Index{sizeof(std::int32_t)};
    const gpu::DeviceMemory kept = gpu::allocate_device(expected_bytes);
    Index written = 0;
    for (auto& batch : Loader<Cuda>(data, {.batch_size = 2, .workers = 1, .slots = 2})) {
        const tl::DeviceView<std::int32_t> tokens = batch.get<std::int32_t>("tokens");
        const Index bytes = tokens.size() * Index{sizeof(std::int32_t)};
        gpu::copy(kept.get() + written, tokens.data(), bytes, cudaMemcpyDeviceToDevice, nullptr);
        written += bytes;
    }
    Tokens seen(expected.size());
    gpu::copy(seen.data(), kept.get(), expected_bytes, cudaMemcpyDeviceToHost, nullptr);
    gpu::check(cudaStreamSynchronize(nullptr), {"reading the test's results"});
    CHECK(seen == expected);
}
