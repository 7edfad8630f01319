// Where the time went, and whether the loader is what holds training back.
#pragma once

#include <tensorloader/arch/residency.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <chrono>
#include <concepts>
#include <cstddef>
#include <iosfwd>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace tensorloader {

/// Totals since the loader was made.
struct LoaderStats {
    Index batches = 0;
    Index samples = 0;         ///< Valid rows only.
    double wait_seconds = 0;   ///< Spent getting batches, which includes those that the caller filled itself.
    double caller_seconds = 0; ///< Spent between getting one batch and asking for the next.
    int workers = 0;
    int slots = 0;
    Residency residency = Residency::host; ///< Where batches are gathered from. Never `automatic`.
    Index rejected = 0;                    ///< The rows that took a replacement. A structured binding leaves it out.
    bool detail_advises_packing = false;   ///< For the library's own code: whether the verdict names `pack`.

    /// The share of the time spent waiting for data, from 0 to 1.
    double wait_fraction() const { return wait_seconds > 0 ? wait_seconds / (wait_seconds + caller_seconds) : 0; }

    /// One sentence: whether the loader keeps up, what to try if it does not, and how many samples were rejected.
    std::string verdict() const {
        if (rejected == 0) return verdict_on_speed();
        return detail::join({verdict_on_speed(), "; ", rejected, rejected == 1 ? " sample was" : " samples were",
                             " rejected and replaced"});
    }

    /// Programs unpack the first seven members with a structured binding, so it gives those, whatever comes after them.
    template <std::size_t Member, class Stats>
    friend decltype(auto) get(Stats&& stats) requires std::same_as<std::remove_cvref_t<Stats>, LoaderStats> {
        constexpr auto member = std::get<Member>(std::tuple(
            &LoaderStats::batches, &LoaderStats::samples, &LoaderStats::wait_seconds, &LoaderStats::caller_seconds,
            &LoaderStats::workers, &LoaderStats::slots, &LoaderStats::residency));
        return (std::forward<Stats>(stats).*member);
    }

private:
    std::string verdict_on_speed() const {
        if (batches == 0) return "no batch has been taken yet";
        const auto per_mille = static_cast<int>(wait_fraction() * 1000);
        const std::string waiting =
            detail::join({per_mille / 10, ".", per_mille % 10, "% of the time went to waiting for data"});
        constexpr int noticeable = 50;
        constexpr int half = 500;
        if (per_mille < noticeable) return detail::join({"the loader keeps up: ", waiting});
        const char* judgement = per_mille < half ? "the loader slows the loop" : "the loader is the bottleneck";
        const char* remedy =
            detail_advises_packing
                ? "; give the loader pack(data), whose short rows are faster to shuffle, or more workers"
                : "; try more workers, or cheaper reads and steps";
        const char* no_workers =
            "; there are no workers, which is the default for a process that is bound to one core, "
            "as mpirun's are without --bind-to none";
        return detail::join({judgement, ": ", waiting, remedy, workers == 0 ? no_workers : ""});
    }
};

namespace detail {

/// Keeps the stats as batches are delivered.
struct Meter {
    using Time = std::chrono::steady_clock::time_point;

    /// Reading the clock takes as long as delivering a batch that is ready. So in a fast loop only some of those are
    /// timed, and the time of the others counts as the caller's.
    bool must_time() const {
        constexpr std::chrono::microseconds longest_untimed{64};
        constexpr Index most_untimed = 31;
        return stats.batches < 2 || pace * (untimed + 1) > longest_untimed || untimed == most_untimed;
    }

    void count_untimed(Index samples) {
        ++untimed;
        ++stats.batches;
        stats.samples += samples;
    }

    /// Counts a batch that the caller asked for at the time `asked`, and that is delivered now.
    void count(Index samples, Time asked) {
        using Seconds = std::chrono::duration<double>;
        // With several callers, one may have asked before the last batch was delivered to another.
        const bool follows_a_batch = stats.batches > 0 && asked > delivered;
        const Time::duration in_caller = follows_a_batch ? asked - delivered : Time::duration();
        delivered = Time::clock::now();
        pace = in_caller / (std::exchange(untimed, 0) + 1);
        ++stats.batches;
        stats.samples += samples;
        stats.caller_seconds += Seconds(in_caller).count();
        stats.wait_seconds += Seconds(delivered - asked).count();
    }

    LoaderStats stats{};
    Time delivered{};      ///< When the last batch that was timed was.
    Index untimed = 0;     ///< The batches since then.
    Time::duration pace{}; ///< What the caller spent on each batch before it.
};

} // namespace detail

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const LoaderStats& stats) {
    return out << stats.batches << " batches, " << stats.samples << " samples, " << stats.wait_seconds << " s waiting, "
               << stats.caller_seconds << " s in the caller; "
               << (stats.residency == Residency::device ? "the data is resident on the device; " : "")
               << stats.verdict();
}

} // namespace tensorloader

template <> struct std::tuple_size<tensorloader::LoaderStats> : std::integral_constant<std::size_t, 7> {};

template <std::size_t Member> struct std::tuple_element<Member, tensorloader::LoaderStats> {
    using type = std::remove_reference_t<decltype(get<Member>(std::declval<tensorloader::LoaderStats&>()))>;
};
