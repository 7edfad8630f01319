// Random programs against a loader, each step compared with Reference. scripts/stress runs it for longer, through the
// variables STRESS_SEED, STRESS_SECONDS and STRESS_CAPPED. A hang is ended by the time limit of whoever runs it.
#include "stress/scenario.hpp"
#include "support/architectures.hpp"
#include "support/warnings.hpp"

#include <future>

namespace stress {

/// All that a caller can see of one call.
struct Outcome {
    std::string error{};
    List numbers{};
    std::vector<std::uint8_t> content{};

    bool operator==(const Outcome&) const = default;
};

template <class Arch> Outcome outcome(const tl::Batch<Arch>& batch) {
    Outcome seen{"", {batch.epoch(), batch.size(), batch.valid()}, bytes(batch)};
    seen.numbers.insert(seen.numbers.end(), batch.indices().begin(), batch.indices().end());
    for (const tl::Rejection& rejection : batch.rejected()) {
        seen.numbers = std::move(seen.numbers) + List{rejection.row, rejection.index};
        seen.content.insert(seen.content.end(), rejection.reason.begin(), rejection.reason.end());
    }
    return seen;
}

inline bool is_shortage(const std::string& message) {
    return message.find("out of memory") != std::string::npos || message.find("bad_alloc") != std::string::npos ||
           message.find("could be started") != std::string::npos ||
           message.find("temporarily unavailable") != std::string::npos;
}

template <class Function> Outcome attempt(Function function) {
    try {
        return function();
    } catch (const std::exception& error) {
        if (is_shortage(error.what())) throw;
        return {error.what()};
    }
}

/// Reference has no workers, so it must be told how many batches the other's caller may hold.
template <class Arch> tl::LoaderOptions options_for(tl::LoaderOptions options) {
    if (std::same_as<Arch, Reference> && !options.slots) options.slots = *options.workers + 5;
    return options;
}

/// One loader, and the batches that its caller holds.
template <class Arch> struct Caller {
    Outcome keep(tl::Batch<Arch> batch) {
        held.emplace_back(outcome(batch), tl::Batch<Arch>()).second = std::move(batch);
        return held.back().first;
    }

    /// The next batch in that slot must not show what is written here.
    Outcome scribble(const tl::Batch<Arch>& batch) {
        Outcome seen = outcome(batch);
        for (const tl::Field& field : batch.schema())
            tl::visit_dtype(field.dtype, [&]<class T>(T) {
                const tl::TensorView<T> view = batch.template get<T>(field.name);
                std::memset(static_cast<void*>(view.data()), 0xa5, view.size() * sizeof(T));
                if (field.shape.is_variable()) std::ranges::fill(batch.offsets(field.name), -1);
            });
        return seen;
    }

    Outcome release(Index choice, bool on_another_thread) {
        if (held.empty()) return {};
        const auto chosen = held.begin() + choice % std::ssize(held);
        REQUIRE((outcome(chosen->second) == chosen->first));
        if (on_another_thread) std::thread([&] { chosen->second = {}; }).join();
        held.erase(chosen);
        return {};
    }

    /// The body breaks, throws, moves the position or keeps a batch at turn `when`.
    Outcome loop(Index when, Index how) {
        Outcome all;
        for (auto& batch : *loader) {
            const Outcome one = scribble(batch);
            all.numbers = std::move(all.numbers) + one.numbers;
            all.content.insert(all.content.end(), one.content.begin(), one.content.end());
            if (when-- != 0) continue;
            if (how == 0) throw std::logic_error("from the body");
            if (how == 1) loader->rewind();
            if (how == 2) keep(std::move(batch));
            if (how > 2) break;
        }
        return all;
    }

    /// Threads race for the next batches, so only the set of them is known. Reference takes them in turn.
    Outcome race(int threads) {
        std::vector<std::future<Outcome>> futures(threads);
        for (std::future<Outcome>& future : futures)
            future = std::async(std::same_as<Arch, Reference> ? std::launch::deferred : std::launch::async,
                                [&] { return attempt([&] { return outcome(loader->next()); }); });
        List digests;
        for (std::future<Outcome>& future : futures) {
            const Outcome one = future.get();
            const std::string text = one.error + std::string(one.content.begin(), one.content.end());
            digests.push_back(static_cast<Index>(std::hash<std::string>()(text) >> 8) +
                              std::accumulate(one.numbers.begin(), one.numbers.end(), Index{0}));
        }
        return {"", sorted(digests)};
    }

    /// Callers that are given equal generators do the same.
    Outcome act(tl::Rng rng, const tl::AnyDataset& data, tl::LoaderOptions options) {
        const Index choice = rng.below(1000);
        switch (rng.below(20)) {
        case 0: {
            loader->rewind();
            return {};
        }
        case 1: {
            loader->set_epoch(choice % 7);
            return {};
        }
        case 2: return {saved.emplace_back(loader->state().to_string())};
        case 3: {
            loader->restore(tl::LoaderState::parse(saved[choice % saved.size()]));
            return {};
        }
        case 4:
        case 5: return keep(loader->next());
        case 6: return keep(loader->next().clone());
        case 7:
        case 8:
        case 9: return release(choice, choice % 5 == 0);
        case 10:
        case 11: return loop(choice % 12, rng.below(5));
        case 12: return {"", {loader->size(), loader->epoch(), loader->stats().samples, loader->stats().rejected}};
        case 13: {
            loader = std::make_unique<Loader<Arch>>(std::move(*loader));
            return {};
        }
        case 14: return race(static_cast<int>(std::clamp<Index>(loader->stats().slots - std::ssize(held), 1, 4)));
        case 15: {
            const tl::LoaderState state = loader->state();
            vary(rng, options);
            *loader = Loader<Arch>(data, options_for<Arch>(options));
            loader->restore(state);
            return {};
        }
        case 16: {
            loader->seek(choice % (data.size() + 2));
            return {};
        }
        default: return scribble(loader->next());
        }
    }

    std::unique_ptr<Loader<Arch>> loader;
    std::vector<std::string> saved{loader->state().to_string()};
    std::vector<std::pair<Outcome, tl::Batch<Arch>>> held{};
};

struct Tally {
    Index programs = 0;
    Index actions = 0;
    Index bytes = 0;
    Index errors = 0;
    Index shortages = 0;
    Index replacing = 0; ///< Programs whose last loader replaced a sample.
    Index unfolded = 0;  ///< Fields with more than one stage.
    Index sequences = 0; ///< Programs with a variable field.
    Index by_length = 0;
};

template <class Arch> void run(std::uint64_t seed, Tally& tally) {
    tl::Rng rng(seed);
    tl::LoaderOptions options{.seed = rng()};
    const tl::AnyDataset data = random_dataset(rng, options);
    options.sampler = random_sampler(rng, data.size());
    vary(rng, options);
    Caller<Arch> tested{std::make_unique<Loader<Arch>>(data, options)};
    Caller<Reference> oracle{std::make_unique<Loader<Reference>>(data, options_for<Reference>(options))};
    const Index actions = rng.below(80);
    for (Index action = 0; action < actions; ++action) {
        const tl::Rng same(rng());
        if (rng.below(16) == 0) std::this_thread::sleep_for(std::chrono::microseconds(rng.below(400)));
        const Outcome found = attempt([&] { return tested.act(same, data, options); });
        const Outcome expected = attempt([&] { return oracle.act(same, data, options); });
        INFO("action " << action);
        REQUIRE(found.error == expected.error);
        REQUIRE(found.numbers == expected.numbers);
        REQUIRE(found.content == expected.content);
        REQUIRE(tested.loader->state().to_string() == oracle.loader->state().to_string());
        tally.bytes += std::ssize(found.content);
        tally.errors += found.error.empty() ? 0 : 1;
        ++tally.actions;
    }
    if (tested.loader->stats().rejected > 0) ++tally.replacing;
    for (const tl::detail::Stages& field : tl::detail::fold(data.schema(), options.transforms))
        if (field.plans.size() > 1) ++tally.unfolded;
    if (tl::detail::find_field(data.schema(), "sequence") >= 0) ++tally.sequences;
    if (options.batching) ++tally.by_length;
    tested.loader = nullptr;
    while (!tested.held.empty()) tested.release(0, false);
    ++tally.programs;
}

inline Index variable(const char* name) {
    const char* text = std::getenv(name);
    return text == nullptr ? 0 : std::stoll(text);
}

} // namespace stress

TEST_CASE("random programs see what they would see on Reference") {
    const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(stress::variable("STRESS_SECONDS"));
    const Index first = stress::variable("STRESS_SEED");
    const NoWarnings quiet;
    stress::Tally tally;
    for (Index seed = first; seed < first + 80 || std::chrono::steady_clock::now() < end; ++seed) {
        INFO("seed " << seed);
        // A crash or a hang would not show the line above.
        if (stress::variable("STRESS_SECONDS") > 0) {
            std::printf("seed %lld\n", static_cast<long long>(seed));
            std::fflush(stdout);
        }
        try {
            if (seed % 4 == 0)
                stress::run<Portable>(seed, tally);
            else
                stress::run<Cpu>(seed, tally);
        } catch (const std::exception& error) {
            // Under a cap, memory and threads may run out anywhere. That must be an exception, and leave no damage.
            if (stress::variable("STRESS_CAPPED") == 0 || !stress::is_shortage(error.what()))
                FAIL(std::string(error.what()));
            ++tally.shortages;
        }
    }
    MESSAGE(tally.programs << " programs, " << tally.actions << " actions, " << (tally.bytes >> 20) << " MiB and "
                           << tally.errors << " errors compared; " << tally.shortages
                           << " programs ran out of memory or threads");
    CHECK(tally.errors > 0);
    CHECK(tally.replacing > 0);
    CHECK(tally.unfolded > 0);
    CHECK(tally.by_length > 0);
    CHECK(tally.sequences > tally.by_length);
    CHECK(tally.programs > tally.shortages);
    CHECK((tally.shortages > 0) == (stress::variable("STRESS_CAPPED") != 0));
}
