// tl::Cuda in a file that the host compiler builds. It prints the last value of a batch, or why there is no GPU.
#include <tensorloader/cuda.hpp>

#include <cstdint>
#include <iostream>
#include <vector>

namespace tl = tensorloader;

int main() try {
    const std::vector<std::uint8_t> values{1, 2, 3, 4};
    tl::DataLoader loader(tl::array(values, {4}, "x"), {.batch_size = 4, .transforms = {tl::on("x", tl::scale(10))}},
                          tl::Cuda{});
    const tl::Batch<> batch = loader.next().to_host();
    std::cout << "the last value is " << batch.get<float>("x")(3) << '\n';
} catch (const tl::Error& error) {
    std::cout << error.what() << '\n';
}
