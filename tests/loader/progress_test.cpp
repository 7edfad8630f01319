// The reports of the long passes.
#include "support/loading.hpp"
#include "support/progress.hpp"

#include <chrono>

TEST_CASE("each long pass reports from nothing to its total") {
    const tl::AnyDataset data = counting(5);
    const tl::AnyDataset sequences = tl::ragged(List{1, 2, 3}, List{0, 1, 3}, "x");
    const std::vector<std::string> expected{"pack: 5 samples",        "column: 5 samples",
                                            "filter_rows: 5 samples", "without_bad_samples: 5 samples",
                                            "lengths: 2 samples",     "channel_statistics: 5 samples"};
    CHECK(expected == passes_of([&] {
              tl::pack(data);
              tl::column<Index>(data, "x");
              tl::filter_rows(data, [](tl::ConstRow) { return true; });
              tl::without_bad_samples(data);
              tl::lengths(sequences, "x");
              tl::channel_statistics(data, "x");
              tl::pack(counting(0));
              DataLoader(data).next();
          }));
}

TEST_CASE("a slow pass reports on its way, and its handler can cancel it") {
    struct Cancelled {};
    Index asked = 0;
    const auto slowly = [&](tl::ConstRow) {
        std::this_thread::sleep_for(std::chrono::milliseconds(60));
        return ++asked > 0;
    };
    const ProgressListener listener([](const tl::PassProgress& progress) {
        if (progress.done > 0) throw Cancelled{};
    });
    CHECK_THROWS_AS(tl::filter_rows(counting(1000), slowly), Cancelled);
    CHECK(asked <= 2);
}
