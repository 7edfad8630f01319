// Reads the real MNIST files. The expected values are NumPy's.
#include "support/loading.hpp"

#include <tensorloader/io/idx.hpp>

TEST_CASE("MNIST has its published sums" * doctest::test_suite("public files")) {
    const auto summary = [](tl::MnistPart part) {
        const tl::AnyDataset data = tl::open_mnist(DATA_DIR "/mnist", part);
        CHECK(data.schema() == tl::Schema{{"image", DType::u8, {28, 28}}, {"label", DType::u8, {}}});
        List sums{data.size(), 0, 0, values<std::uint8_t>(DataLoader(data).next(), "label")[0]};
        for (auto& batch : DataLoader(data, {.batch_size = 256, .sampler = tl::Shuffle{}})) {
            for (const Index pixel : batch.get<std::uint8_t>("image")) sums[1] += pixel;
            for (const Index label : batch.get<std::uint8_t>("label")) sums[2] += label;
        }
        return sums;
    };
    CHECK(summary(tl::MnistPart::train) == List{60000, 1567298545, 267236, 5});
    CHECK(summary(tl::MnistPart::test) == List{10000, 264923200, 44434, 7});
}
