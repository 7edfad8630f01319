// Packs two corpora and mixes them. The job stops on 3 ranks and goes on with 5, and sees what one process would see.
#include <tensorloader/io/megatron.hpp>
#include <tensorloader/tensorloader.hpp>

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <iostream>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

namespace tl = tensorloader;

/// Documents of random lengths, whose tokens count up from `first_token`.
tl::AnyDataset made_up_corpus(tl::Index documents, std::int32_t first_token) {
    constexpr tl::Index longest = 1000;
    tl::Rng rng(first_token);
    std::vector<tl::Index> offsets{0};
    for (tl::Index i = 0; i < documents; ++i) offsets.push_back(offsets.back() + 1 + rng.below(longest));
    std::vector<std::int32_t> tokens(offsets.back());
    std::iota(tokens.begin(), tokens.end(), first_token);
    return tl::ragged(std::move(tokens), std::move(offsets), "tokens");
}

/// Rows of `length` tokens. The cast lets corpora that are stored with different types be joined.
tl::AnyDataset packed(const tl::AnyDataset& corpus, tl::Index length) {
    const tl::AnyDataset rows = tl::pack_sequences(corpus, "tokens", {.length = length, .fit = tl::Fit::best});
    return tl::transformed(rows, tl::on("tokens", tl::cast(tl::DType::i32)));
}

/// What a job has done so far.
struct History {
    std::vector<tl::Index> rows; ///< The indices that it has trained on, in order.
    std::string state;           ///< The line that it would store with the model.
};

/// Goes on from `history` for some steps. In a real job, each rank is a process with one of these loaders.
void run(const tl::AnyDataset& data, tl::LoaderOptions options, int world, tl::Index steps, History& history) {
    std::vector<tl::DataLoader<tl::AnyDataset>> ranks;
    for (int rank = 0; rank < world; ++rank) {
        options.shard = {.rank = rank, .world = world};
        ranks.emplace_back(data, options);
        if (!history.state.empty()) ranks.back().restore(tl::LoaderState::parse(history.state));
    }
    for (tl::Index step = 0; step < steps; ++step) {
        for (auto& loader : ranks) {
            const tl::Batch<> batch = loader.next(); // A model would take its "tokens", "positions" and "segments".
            history.rows.insert(history.rows.end(), batch.indices().begin(), batch.indices().end());
        }
    }
    history.state = ranks[0].state().to_string();
}

int main(int argc, char** argv) try {
    constexpr int ranks_before = 3;
    constexpr int ranks_after = 5;
    constexpr tl::Index rows_in_training = 1000000000;
    std::string first_prefix;
    std::string second_prefix;
    double share = 0.7;
    tl::Index length = 2048;
    tl::Index steps = 10;
    CLI::App app("Packs and mixes two corpora, and resumes on another number of ranks.");
    app.add_option("--first", first_prefix, "The prefix of Megatron's .bin and .idx files. By default, made-up tokens");
    app.add_option("--second", second_prefix, "The same for the other corpus");
    app.add_option("--share", share, "The first one's share")->capture_default_str()->check(CLI::Range(0., 1.));
    app.add_option("--length", length, "Tokens in a row")->capture_default_str();
    app.add_option("--steps", steps, "Before the stop, and after")->capture_default_str()->check(CLI::Range(1, 100000));
    CLI11_PARSE(app, argc, argv);

    const auto first = packed(first_prefix.empty() ? made_up_corpus(2000, 1) : tl::open_megatron(first_prefix), length);
    const auto second =
        packed(second_prefix.empty() ? made_up_corpus(500, 2) : tl::open_megatron(second_prefix), length);
    const tl::AnyDataset data = tl::concat(first, second);
    const tl::Mixture mixture{
        .sizes = {first.size(), second.size()}, .weights = {share, 1 - share}, .samples = rows_in_training};
    const tl::LoaderOptions options{.batch_size = 4, .sampler = mixture, .seed = 1, .workers = 1};
    std::cout << "the corpora fill " << first.size() << " and " << second.size() << " rows\n";

    History resumed;
    run(data, options, ranks_before, steps, resumed);
    std::cout << ranks_before << " ranks stopped at: " << resumed.state << '\n';
    run(data, options, ranks_after, steps, resumed);
    std::cout << ranks_after << " ranks went on to: " << resumed.state << '\n';
    const auto from_first = std::ranges::count_if(resumed.rows, [&](tl::Index row) { return row < first.size(); });
    std::cout << from_first << " of " << resumed.rows.size() << " rows came from the first corpus\n";

    History unbroken;
    run(data, options, 1, (ranks_before + ranks_after) * steps, unbroken);
    if (resumed.rows != unbroken.rows) throw tl::Error("the rows differ from those of one process that never stopped.");
    std::cout << "nothing was lost or repeated: one process that never stops sees the same rows\n";
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
