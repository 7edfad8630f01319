#include "support/loading.hpp"

#include <tensorloader/dataset/with_origin.hpp>

namespace {

// Users have stored lines like these. Their checksums are from a separate program in Python.
const std::string version_1 =
    "tensorloader-state v1 size=100 seed=42 sampler=shuffle epoch=2 position=30 check=2813338165";

const std::string version_2 =
    "tensorloader-state v2 size=100 seed=42 sampler=shuffle epoch=2 position=30 files=7 file-order=9 check=422050538";

/// Ten samples that say that they come from a file with these contents.
tl::AnyDataset from_file(std::string_view contents) {
    return tl::detail::with_origin(counting(10), {.files = tl::detail::FileHashes::of_file(contents)});
}

struct Named : tl::Sequential {
    std::string name;
    std::string fingerprint() const { return name; }
};

} // namespace

TEST_CASE("version 1 is written and read") {
    DataLoader loader(counting(100), {.batch_size = 30, .sampler = tl::Shuffle{}, .seed = 42});
    loader.set_epoch(2);
    loader.next();
    CHECK(loader.state().to_string() == version_1);
    const tl::LoaderState state = tl::LoaderState::parse(version_1);
    CHECK(state == loader.state());
    CHECK(List{state.epoch(), state.position()} == List{2, 30});
}

TEST_CASE("version 2 is read, and any cut or changed letter of it is noticed") {
    const tl::LoaderState state = tl::LoaderState::parse(version_2);
    CHECK(List{state.epoch(), state.position()} == List{2, 30});
    CHECK(state.to_string() == version_2);
    for (std::size_t i = 0; i < version_2.size(); ++i) {
        std::string changed = version_2;
        changed[i] ^= 1;
        CHECK_ERROR("the loader state", tl::LoaderState::parse(changed));
        CHECK_ERROR("damaged", tl::LoaderState::parse(version_2.substr(0, i)));
    }
}

TEST_CASE("the same files in another order are refused, and no other change of the data is") {
    const tl::AnyDataset a = from_file("a");
    const tl::AnyDataset b = from_file("b");
    const tl::AnyDataset c = from_file("c");
    const std::string line = DataLoader(tl::concat(a, b, c)).state().to_string();
    CHECK(line.starts_with("tensorloader-state v2 "));
    const auto restore = [&](const tl::AnyDataset& data) { DataLoader(data).restore(tl::LoaderState::parse(line)); };
    CHECK_ERROR("same files in another order", restore(tl::concat(a, c, b)));
    CHECK_ERROR("same files in another order", restore(tl::pack(tl::concat(tl::concat(b, a), c))));
    CHECK_ERROR("same files in another order",
                restore(tl::zip(tl::subset(tl::concat(c, b, a), iota(30)), counting(30, 0, "y"))));
    CHECK_NOTHROW(restore(tl::concat(a, tl::concat(b, c))));
    CHECK_NOTHROW(restore(tl::concat(from_file("d"), b, a)));
    CHECK_NOTHROW(restore(counting(30)));

    // Version 1 is enough for one file, and a line of that version knows of no order.
    CHECK(DataLoader(a).state().to_string().starts_with("tensorloader-state v1 "));
    CHECK_NOTHROW(DataLoader(tl::concat(c, b, a)).restore(DataLoader(counting(30)).state()));
}

TEST_CASE("a line as an editor saves it is the same state") {
    std::string upper = version_1;
    for (char& c : upper) c = c == ' ' ? '\t' : static_cast<char>(std::toupper(c));
    for (const std::string& line :
         {version_1 + "\r\n", "\xef\xbb\xbf" + version_1, "\n\n  " + version_1 + " \n", upper})
        CHECK(tl::LoaderState::parse(line).to_string() == version_1);
}

TEST_CASE("any cut or changed letter is noticed") {
    for (std::size_t i = 0; i < version_1.size(); ++i) {
        std::string changed = version_1;
        changed[i] ^= 1;
        CHECK_ERROR("the loader state", tl::LoaderState::parse(changed));
        CHECK_ERROR("damaged", tl::LoaderState::parse(version_1.substr(0, i)));
    }
    CHECK_ERROR("more text", tl::LoaderState::parse(version_1 + "\n" + version_1));
    CHECK_ERROR("version 3", tl::LoaderState::parse("tensorloader-state v3 anything"));
    CHECK_ERROR("in range", tl::LoaderState::parse("tensorloader-state v1 size=9223372036854775808"));
    CHECK_ERROR("one short line", tl::LoaderState::parse(std::string(1000000, ' ')));
}

TEST_CASE("another size, seed or sampler is refused by name, and the position stays") {
    const auto restored = [](Index size, const tl::LoaderOptions& options) {
        DataLoader loader(counting(size), options);
        std::string message = error_of([&] { loader.restore(tl::LoaderState::parse(version_1)); });
        CHECK(loader.epoch() == 0);
        return message;
    };
    check_mentions(restored(99, {.sampler = tl::Shuffle{}, .seed = 42}), "dataset size 100, but this loader has 99",
                   __LINE__);
    check_mentions(restored(100, {.sampler = tl::Shuffle{}, .seed = 1}), "seed 42, but this loader has 1", __LINE__);
    check_mentions(restored(100, {.seed = 42}), "sampler shuffle, but this loader has sequential", __LINE__);
}

TEST_CASE("any fingerprint makes one short line, and tells samplers apart") {
    const std::string names[] = {"", "a b", "a\nb", "A_b", "a_b", std::string(5000, 'x'), std::string(5001, 'x')};
    for (const std::string& saved : names) {
        const std::string line = DataLoader(counting(3), {.sampler = Named{{}, saved}}).state().to_string();
        CHECK(line.size() < 160);
        CHECK(line.find('\n') == std::string::npos);
        for (const std::string& name : names) {
            DataLoader loader(counting(3), {.sampler = Named{{}, name}});
            if (name == saved)
                CHECK_NOTHROW(loader.restore(tl::LoaderState::parse(line)));
            else
                CHECK_ERROR("the sampler", loader.restore(tl::LoaderState::parse(line)));
        }
    }
}

TEST_CASE("the verdict follows the share of time spent waiting") {
    CHECK(tl::LoaderStats{1, 1, 1, 99}.verdict() == "the loader keeps up: 1.0% of the time went to waiting for data");
    CHECK(tl::LoaderStats{1, 1, 1, 3}.verdict().starts_with("the loader slows the loop: 25.0%"));
    CHECK(tl::LoaderStats{1, 1, 3, 1}.verdict().starts_with("the loader is the bottleneck: 75.0%"));
}

TEST_CASE("the verdict advises pack for many short rows that are shuffled and not packed yet") {
    const auto advises = [](const tl::AnyDataset& data, const tl::AnySampler& sampler) {
        tl::LoaderStats stats = DataLoader(data, {.sampler = sampler, .workers = 0}).stats();
        stats.batches = 1;
        stats.wait_seconds = 1;
        return stats.verdict().find("pack(data)") != std::string::npos;
    };
    const std::vector<float> values(9'000'000);
    const tl::AnyDataset table = tl::array(values, {300'000, 30}, "x");
    CHECK(advises(table, tl::Shuffle{}));
    CHECK(!advises(table, tl::Sequential{}));
    CHECK(!advises(tl::split(tl::pack(table), 0.99).first, tl::Shuffle{}));
    CHECK(!advises(tl::array(values, {3000, 3000}, "x"), tl::Shuffle{}));
    CHECK(!advises(counting(1000), tl::Shuffle{}));
    CHECK(!advises(generated(9'000'000), tl::Shuffle{}));
}

TEST_CASE("the verdict of a slow loader without workers says how that comes about") {
    tl::LoaderStats stats{1, 1, 3, 1};
    check_mentions(stats.verdict(), "--bind-to none", __LINE__);
    stats.workers = 1;
    CHECK(stats.verdict().find("--bind-to") == std::string::npos);
}
