// Data-parallel training over MPI. Link with an MPI library. Every rank of the communicator calls each function but
// `shard`, in the same order, from the thread that started MPI.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/loader/options.hpp>
#include <tensorloader/loader/shard.hpp>
#include <tensorloader/transform/fold.hpp>

#include <mpi.h>

#include <algorithm>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdio>
#include <initializer_list>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace tensorloader::mpi {
namespace detail {

using namespace tensorloader::detail;

/// An error that every rank of the job throws at once, so that all can end MPI in good order and none need abort.
class JobWideError : public Error {
public:
    using Error::Error;
};

/// Throws if an MPI call failed. By default MPI aborts instead, so this matters only if the user changed its handler.
inline void check(int status) {
    if (status == MPI_SUCCESS) return;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(status, text, &length);
    fail({"MPI failed: ", text});
}

inline Shard shard_of(MPI_Comm ranks) {
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (started == 0 || ended != 0)
        fail({"MPI is not running. Do this inside mpi::run, or between MPI_Init and MPI_Finalize."});
    Shard shard;
    check(MPI_Comm_rank(ranks, &shard.rank));
    check(MPI_Comm_size(ranks, &shard.world));
    return shard;
}

/// Every rank of the communicator calls this. If those are only some of the job's ranks, it is an ordinary Error.
[[noreturn]] inline void fail_together(MPI_Comm ranks, std::initializer_list<Piece> pieces) {
    if (shard_of(ranks).world == shard_of(MPI_COMM_WORLD).world) throw JobWideError(join(pieces));
    fail(pieces);
}

/// The collective calls of this header. `end` is the one that `run` makes when its program has returned.
enum class Collective : Index { compare, sum, average, finish, end };

/// What a rank tells the others at the start of each collective call. It is sent as an array of 64-bit integers.
struct Announcement {
    Collective call = Collective::compare;
    Index values = 0; ///< How many it is about to add up.
    Index rows = 0;   ///< How many its means are over.
};

inline std::string describe_call(const Announcement& announcement) {
    const char* const verbs[] = {"compares settings", "sums", "averages", "has finished", "has reached its end"};
    const char* verb = verbs[static_cast<Index>(announcement.call)];
    if (announcement.values == 0) return verb;
    return join({verb, " ", announcement.values, " values"});
}

/// Once a rank has gone on to MPI_Finalize, any collective call would wait for it for ever.
inline std::atomic<bool> some_rank_has_ended{false};

/// Throws on every rank unless all are making the same call with as many values, and returns the sum of their rows.
/// Each collective call starts with this, because MPI itself would hang, or mix up the data of different calls.
inline Index announce(MPI_Comm ranks, const Announcement& own) {
    if (some_rank_has_ended) throw JobWideError("some rank has ended early, so the job cannot go on.");

    constexpr int integers = 3;
    static_assert(sizeof(Announcement) == integers * sizeof(Index));
    std::vector<Announcement> all(shard_of(ranks).world);
    check(MPI_Allgather(&own, integers, MPI_INT64_T, all.data(), integers, MPI_INT64_T, ranks));
    const auto has_ended = [](const Announcement& other) { return other.call == Collective::end; };
    some_rank_has_ended = std::any_of(all.begin(), all.end(), has_ended);

    Index total_rows = 0;
    for (std::size_t rank = 0; rank < all.size(); ++rank) {
        if (all[rank].call != all[0].call || all[rank].values != all[0].values)
            fail_together(ranks,
                          {"the ranks are out of step: rank 0 ", describe_call(all[0]), " while rank ", rank, " ",
                           describe_call(all[rank]), ". Every rank must take every step, also with an empty batch."});
        total_rows += all[rank].rows;
    }
    return total_rows;
}

// MPI counts in ints, so longer arrays are sent in pieces, and longer texts are cut.
inline constexpr std::size_t max_values_per_call = std::size_t{1} << 28;
inline constexpr std::size_t max_text_bytes = std::size_t{1} << 30;

/// Replaces each value with its sum over the ranks.
template <OneOf<float, double> T> void add_up(std::span<T> values, MPI_Comm ranks) {
    MPI_Datatype type = std::same_as<T, float> ? MPI_FLOAT : MPI_DOUBLE;
    for (std::size_t first = 0; first < values.size(); first += max_values_per_call) {
        const std::size_t count = std::min(values.size() - first, max_values_per_call);
        check(MPI_Allreduce(MPI_IN_PLACE, &values[first], static_cast<int>(count), type, MPI_SUM, ranks));
    }
}

/// Returns, on every rank, the text that the rank `sender` gave.
inline std::string broadcast_text(int sender, std::string text, MPI_Comm ranks) {
    int size = static_cast<int>(std::min(text.size(), max_text_bytes));
    check(MPI_Bcast(&size, 1, MPI_INT, sender, ranks));
    text.resize(size);
    check(MPI_Bcast(text.data(), size, MPI_CHAR, sender, ranks));
    return text;
}

inline const char* name_of_tail(Tail tail) {
    if (tail == Tail::keep) return "keep";
    if (tail == Tail::drop) return "drop";
    return "pad";
}

/// All of the options that decides how ByLength cuts batches.
inline std::string describe_batching(const Schema& schema, const LoaderOptions& options) {
    if (!options.batching) return "none";
    const ByLength& batching = *options.batching;
    std::string text = join({"\"", batching.field, "\", budget ", batching.budget, ", window ", batching.window});
    const Index field = find_field(schema, batching.field);
    if (field < 0 || !schema[field].shape.is_variable()) return text; // The loader will refuse it.
    std::vector<Transform> own = options.transforms;
    std::erase_if(own, [&](const Transform& transform) { return transform.field != batching.field; });
    const SequenceSteps steps = fold({schema[field]}, own)[0].sequence.value_or(SequenceSteps{});
    if (steps.longest < max_size) text += join({", truncated to ", steps.longest});
    if (steps.padding)
        text += join({", padded to ", steps.padding->length, " in multiples of ", steps.padding->multiple});
    return text;
}

/// Aborts the job with a status other than 0. A shell sees only the low byte, so a multiple of 256 becomes 1.
inline void abort_job(int status) {
    constexpr int shell_statuses = 256;
    MPI_Abort(MPI_COMM_WORLD, status % shell_statuses == 0 ? 1 : status);
}

/// Machines may list a folder in different orders. Ranks that have the same files must have them in the same order.
inline void require_same_file_order(const FileHashes& files, MPI_Comm ranks) {
    std::uint64_t first_rank[2] = {files.unordered, files.ordered};
    check(MPI_Bcast(first_rank, 2, MPI_UINT64_T, 0, ranks));
    int is_reordered = files.unordered == first_rank[0] && files.ordered != first_rank[1] ? 1 : 0;
    check(MPI_Allreduce(MPI_IN_PLACE, &is_reordered, 1, MPI_INT, MPI_MAX, ranks));
    if (is_reordered != 0)
        fail_together(ranks, {"the ranks have the same files in different orders. Sort their names on every rank, and "
                              "give any pack_sequences the same options."});
}

} // namespace detail

/// This process's rank, and how many ranks there are.
inline Shard shard(MPI_Comm ranks = MPI_COMM_WORLD) { return detail::shard_of(ranks); }

/// Throws on every rank unless all give the same `value`. `what` names it in the message, as in "the model".
inline void require_same(const std::string& what, const std::string& value, MPI_Comm ranks = MPI_COMM_WORLD) {
    detail::announce(ranks, {.call = detail::Collective::compare});
    const Shard own = shard(ranks);
    const std::string expected = detail::broadcast_text(0, value, ranks);

    // The minimum is the lowest rank whose value differs from rank 0's.
    const int no_rank = own.world;
    int differing_rank = value == expected ? no_rank : own.rank;
    detail::check(MPI_Allreduce(MPI_IN_PLACE, &differing_rank, 1, MPI_INT, MPI_MIN, ranks));
    if (differing_rank == no_rank) return;

    const std::string differing = detail::broadcast_text(differing_rank, value, ranks);
    detail::fail_together(ranks, {"the ranks differ in ", what, ": rank 0 has ", expected, ", but rank ",
                                  differing_rank, " has ", differing, ". Give every rank the same."});
}

/// The options with this rank's shard, once the ranks have found that their loaders will make the same global
/// batches.
template <Dataset Data>
[[nodiscard]] LoaderOptions sharded(const Data& data, LoaderOptions options, MPI_Comm ranks = MPI_COMM_WORLD) {
    std::string fields;
    for (const Field& field : data.schema()) fields += (fields.empty() ? "" : ", ") + detail::describe(field);
    require_same("the seed", std::to_string(options.seed), ranks);
    require_same("the dataset size", std::to_string(data.size()), ranks);
    require_same("the batch size", std::to_string(options.batch_size), ranks);
    require_same("the sampler", options.sampler.fingerprint(), ranks);
    require_same("the tail", detail::name_of_tail(options.tail), ranks);
    require_same("batches_per_update", std::to_string(options.batches_per_update), ranks);
    require_same("bad_samples", options.bad_samples == BadSamples::fail ? "fail" : "replace", ranks);
    require_same("ByLength", detail::describe_batching(data.schema(), options), ranks);
    require_same("the dataset's fields", fields, ranks);
    detail::FileHashes files;
    if constexpr (std::derived_from<Data, AnyDataset>) files = detail_body(data)->origin.files;
    detail::require_same_file_order(files, ranks);
    options.shard = shard(ranks);
    return options;
}

/// Replaces each value with its sum over the ranks.
inline void sum(std::span<double> values, MPI_Comm ranks = MPI_COMM_WORLD) {
    detail::announce(ranks, {.call = detail::Collective::sum, .values = std::ssize(values)});
    detail::add_up(values, ranks);
}

/// Turns means over this rank's `rows`, such as gradients, into means over the rows of all ranks, and returns how many
/// those are. A rank with no rows adds nothing, whatever its values.
inline Index average(std::span<float> means, Index rows, MPI_Comm ranks = MPI_COMM_WORLD) {
    if (rows < 0) detail::fail({"mpi::average: rows is ", rows, ". Give batch.valid()."});
    const Index total =
        detail::announce(ranks, {.call = detail::Collective::average, .values = std::ssize(means), .rows = rows});
    const float share = rows == 0 ? 0 : static_cast<float>(rows) / static_cast<float>(total);
    // The mean of no rows may be a NaN, which a share of 0 would not remove.
    for (float& mean : means) mean = rows == 0 ? 0 : mean * share;
    detail::add_up(means, ranks);
    return total;
}

/// Call it after your last use of a communicator: a rank that left its loop early then ends the others' wait with an
/// error. `run` does this for MPI_COMM_WORLD.
inline void finish(MPI_Comm ranks = MPI_COMM_WORLD) { detail::announce(ranks, {.call = detail::Collective::finish}); }

/// Starts MPI, calls `program`, ends MPI and returns the exit status. An exception on one rank is printed and ends the
/// whole job, and so does a rank that returns while the others still train on MPI_COMM_WORLD.
template <std::invocable Program> [[nodiscard]] int run(int& argc, char**& argv, Program program) {
    // The loader's workers never call MPI, so this level of support for threads is enough.
    int thread_support = 0;
    detail::check(MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_support));
    const int rank = shard().rank;
    int status = 0;
    try {
        if constexpr (std::is_void_v<std::invoke_result_t<Program>>)
            program();
        else
            status = program();
        if (status != 0) detail::abort_job(status);
        detail::announce(MPI_COMM_WORLD, {.call = detail::Collective::end});
    } catch (const detail::JobWideError& error) {
        if (rank == 0) std::fprintf(stderr, "%s\n", error.what());
        status = 1;
    } catch (...) {
        std::fprintf(stderr, "rank %d: %s\n", rank, detail::current_message().c_str());
        std::fflush(nullptr);
        status = 1;
        detail::abort_job(status);
    }
    MPI_Finalize();
    return status;
}

} // namespace tensorloader::mpi
