// Run it in a folder that holds MNIST's files.
#include <tensorloader/io/idx.hpp>
#include <tensorloader/tensorloader.hpp>

#include <iostream>

namespace tl = tensorloader;

int main() try {
    auto data = tl::zip(tl::open_idx("train-images-idx3-ubyte.gz", "image"),
                        tl::open_idx("train-labels-idx1-ubyte.gz", "label"));

    tl::DataLoader loader(data, {.batch_size = 100,
                                 .sampler = tl::Shuffle{},
                                 .seed = 42,
                                 .transforms = {tl::on("image", tl::scale(1 / 255.f))}});

    for (int epoch = 0; epoch < 5; ++epoch) {
        double brightness = 0; // Of the middle pixel of the ones.
        for (auto& batch : loader) {
            auto images = batch.get<float>("image");        // [100, 28, 28]
            auto labels = batch.get<std::uint8_t>("label"); // [100]
            for (tl::Index i = 0; i < batch.size(); ++i)
                if (labels(i) == 1) brightness += images(i, 14, 14);
        }
        std::cout << "epoch " << epoch << ": " << brightness << '\n';
    }
    std::cout << loader.stats() << '\n';
} catch (const tl::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
