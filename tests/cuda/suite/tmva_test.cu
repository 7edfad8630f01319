// TTensorDataLoader on TCuda.
#include "cuda/architectures.cuh"
#include "cuda/consumer.cuh"

#include <tensorloader/tmva.cuh>

// NOLINTBEGIN(bugprone-suspicious-include)
#include "tmva/loader_test.cpp"
// NOLINTEND(bugprone-suspicious-include)

TEST_CASE("a TCuda caller that never waits sees every batch whole") {
    for (const std::size_t streams : {1, 3}) {
        constexpr std::size_t rows = HastyCaller::rows;
        constexpr std::size_t count = rows * HastyCaller::batches;
        const Matrices source(count, 1, 1, 1, true);
        tmva::TTensorDataLoader<tmva::TensorInput, tmva::TCuda<double>> loader(source.data, count, rows, 1, rows, 1, 1,
                                                                               streams);
        const gpu::DeviceMemory kept = gpu::allocate_device(count * sizeof(double));
        auto* to = reinterpret_cast<double*>(kept.get());
        for (auto batch : loader) {
            gpu::copy(to, batch.GetInput().GetRawDataPointer(), rows * sizeof(double), cudaMemcpyDeviceToDevice,
                      nullptr);
            to += rows;
        }
        std::vector<double> seen(count);
        gpu::copy(seen.data(), kept.get(), count * sizeof(double), cudaMemcpyDeviceToHost, nullptr);
        gpu::check(cudaStreamSynchronize(nullptr), {"reading the test's results"});
        CHECK(std::equal(seen.begin(), seen.end(), source.inputs[0].GetMatrixArray()));
    }
}
