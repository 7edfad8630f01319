// Where the time went, and whether the loader is what holds training back.
#pragma once

#include <tensorloader/arch/residency.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <chrono>
#include <iosfwd>
#include <string>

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

    /// The share of the time spent waiting for data, from 0 to 1.
    double wait_fraction() const { return wait_seconds > 0 ? wait_seconds / (wait_seconds + caller_seconds) : 0; }

    /// One sentence: whether the loader keeps up, and what to try if it does not.
    std::string verdict() const {
        if (batches == 0) return "no batch has been taken yet";
        const auto per_mille = static_cast<int>(wait_fraction() * 1000);
        const std::string waiting =
            detail::join({per_mille / 10, ".", per_mille % 10, "% of the time went to waiting for data"});
        constexpr int noticeable = 50;
        constexpr int half = 500;
        if (per_mille < noticeable) return detail::join({"the loader keeps up: ", waiting});
        const char* judgement = per_mille < half ? "the loader slows the loop" : "the loader is the bottleneck";
        const char* no_workers =
            "; there are no workers, which is the default for a process that is bound to one core, "
            "as mpirun's are without --bind-to none";
        return detail::join({judgement, ": ", waiting, "; try more workers or slots, pack, or cheaper reads",
                             workers == 0 ? no_workers : ""});
    }
};

namespace detail {

/// Keeps the stats as batches are delivered.
struct Meter {
    using Time = std::chrono::steady_clock::time_point;

    /// Counts a batch that the caller asked for at the time `asked`, and that is delivered now. Returns the time that
    /// the caller spent on the batch before it.
    Time::duration count(Index samples, Time asked) {
        using Seconds = std::chrono::duration<double>;
        // With several callers, one may have asked before the last batch was delivered to another.
        const bool follows_a_batch = stats.batches > 0 && asked > delivered;
        const Time::duration in_caller = follows_a_batch ? asked - delivered : Time::duration();
        delivered = Time::clock::now();
        ++stats.batches;
        stats.samples += samples;
        stats.caller_seconds += Seconds(in_caller).count();
        stats.wait_seconds += Seconds(delivered - asked).count();
        return in_caller;
    }

    LoaderStats stats{};
    Time delivered{}; ///< When the last batch was.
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
