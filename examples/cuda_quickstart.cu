// Augmented images on the GPU, read by a kernel of your own on your own stream.
#include <tensorloader/cuda.cuh>

#include <thrust/reduce.h>
#include <thrust/system/cuda/execution_policy.h>

#include <iostream>

namespace tl = tensorloader;

__global__ void square(float* values, tl::Index count) {
    const tl::Index i = tl::Index{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < count) values[i] *= values[i];
}

int main() try {
    std::vector<std::uint8_t> pixels(10000 * 32 * 32 * 3);
    for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<std::uint8_t>(i);

    cudaStream_t stream = nullptr;
    cudaStreamCreate(&stream); // Without a GPU this fails, and the loader says why.
    tl::DataLoader loader(tl::array(pixels, {10000, 32, 32, 3}, "image"),
                          {.batch_size = 256,
                           .sampler = tl::Shuffle{},
                           .transforms = {tl::on("image", tl::random_crop(32, 32, 4), tl::random_flip(),
                                                 tl::scale(1 / 255.f), tl::channels_first())}},
                          tl::Cuda{.stream = stream});

    double energy = 0;
    for (auto& batch : loader) {
        const tl::DeviceView<float> images = batch.get<float>("image"); // The stream already waits for it.
        square<<<static_cast<unsigned>((images.size() + 255) / 256), 256, 0, stream>>>(images.data(), images.size());
        energy += thrust::reduce(thrust::cuda::par.on(stream), images.begin(), images.end());
    }
    std::cout << "mean square: " << energy / static_cast<double>(pixels.size()) << '\n' << loader.stats() << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
