// Augmented images on the GPU, read by a kernel of your own on your own stream.
#include <tensorloader/cuda.cuh>

#include <thrust/reduce.h>
#include <thrust/system/cuda/execution_policy.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <vector>

namespace tl = tensorloader;

__global__ void square(float* values, tl::Index count) {
    const tl::Index i = tl::Index{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < count) values[i] *= values[i];
}

constexpr tl::Index image_count = 10000;
constexpr tl::Index side = 32;
constexpr tl::Index channels = 3;
constexpr unsigned threads_in_a_block = 256;

int main() try {
    std::vector<std::uint8_t> pixels(image_count * side * side * channels);
    for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<std::uint8_t>(i);

    cudaStream_t stream = nullptr;
    cudaStreamCreate(&stream); // Without a GPU this fails, and the loader says why.
    tl::DataLoader loader(tl::array(pixels, {image_count, side, side, channels}, "image"),
                          {.batch_size = 256,
                           .sampler = tl::Shuffle{},
                           .transforms = {tl::on("image", tl::random_crop(side, side, /*padding*/ 4), tl::random_flip(),
                                                 tl::scale(1 / 255.f), tl::channels_first())}},
                          tl::Cuda{.stream = stream});

    double sum_of_squares = 0;
    for (auto& batch : loader) {
        const tl::DeviceView<float> images = batch.get<float>("image"); // The stream already waits for it.
        const auto blocks = static_cast<unsigned>((images.size() + threads_in_a_block - 1) / threads_in_a_block);
        square<<<blocks, threads_in_a_block, 0, stream>>>(images.data(), images.size());
        sum_of_squares += thrust::reduce(thrust::cuda::par.on(stream), images.begin(), images.end());
    }
    std::cout << "mean square: " << sum_of_squares / static_cast<double>(pixels.size()) << '\n'
              << loader.stats() << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
