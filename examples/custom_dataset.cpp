// A dataset and a sampler of your own: noisy sine waves, taken from the highest pitch down.
#include <tensorloader/tensorloader.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <iterator>
#include <span>
#include <string>

namespace tl = tensorloader;

/// A dataset needs size(), schema() and read(). Here a sample's index is its pitch.
struct Waves {
    static constexpr double noise_level = 0.1;
    static constexpr double radians_per_pitch = 0.001;

    tl::Index size() const { return 1000; }
    tl::Schema schema() const { return {{"wave", tl::DType::f32, {64}}, {"pitch", tl::DType::i64, {}}}; }

    // Many threads call this at once. It fills every byte of each row.
    void read(std::span<const tl::Index> indices, tl::Rows rows) const {
        for (std::size_t k = 0; k < indices.size(); ++k) {
            const tl::Row row = rows[k];
            // These draws are new in each epoch, and the same with any number of workers.
            tl::Rng noise = row.rng();
            double phase = 0;
            for (float& value : row.get<float>("wave")) {
                value = static_cast<float>(std::sin(phase) + noise_level * noise.uniform());
                phase += radians_per_pitch * static_cast<double>(indices[k]);
            }
            row.get<std::int64_t>("pitch")[0] = indices[k];
        }
    }
};

/// A sampler makes an order for each epoch, and the order tells which index is at each position.
struct Backwards {
    struct Order {
        tl::Index count;

        tl::Index size() const { return count; }
        void fill(tl::Index position, std::span<tl::Index> indices) const {
            for (tl::Index i = 0; i < std::ssize(indices); ++i) indices[i] = count - 1 - (position + i);
        }
    };

    // The fingerprint names the sampler in a saved state.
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
