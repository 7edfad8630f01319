// A dataset and a sampler of your own: noisy sine waves, taken from the highest pitch down.
#include <tensorloader/tensorloader.hpp>

#include <cmath>
#include <iostream>

namespace tl = tensorloader;

struct Waves {
    tl::Index size() const { return 1000; }
    tl::Schema schema() const { return {{"wave", tl::DType::f32, {64}}, {"pitch", tl::DType::i64, {}}}; }

    // Many threads call this at once. It fills every byte of each row.
    void read(std::span<const tl::Index> indices, tl::Rows rows) const {
        for (std::size_t k = 0; k < indices.size(); ++k) {
            const tl::Row row = rows[k];
            tl::Rng noise = row.rng(); // New in each epoch, and the same with any number of workers.
            double phase = 0;
            for (float& value : row.get<float>("wave")) {
                value = static_cast<float>(std::sin(phase) + 0.1 * noise.uniform());
                phase += 0.001 * static_cast<double>(indices[k]);
            }
            row.get<std::int64_t>("pitch")[0] = indices[k];
        }
    }
};

struct Backwards {
    struct Order {
        tl::Index count;

        tl::Index size() const { return count; }
        void fill(tl::Index position, std::span<tl::Index> indices) const {
            for (tl::Index& index : indices) index = count - 1 - position++;
        }
    };

    std::string fingerprint() const { return "backwards"; }
    Order order(tl::EpochInfo info) const { return {info.size}; }
};

int main() try {
    tl::DataLoader loader(Waves{}, {.batch_size = 256, .sampler = Backwards{}});
    for (auto& batch : loader)
        std::cout << batch.get<float>("wave").shape() << " from pitch " << batch.get<std::int64_t>("pitch")(0) << '\n';
} catch (const tl::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
