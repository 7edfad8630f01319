// How every backend reads a batch's stored rows, and what it does about those that fail or are rejected.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/dataset/dataset.hpp>

#include <algorithm>

namespace tensorloader::detail {

/// Throws an Error that says as exactly as it can which sample failed, with the exception being handled nested in it.
[[noreturn]] TENSORLOADER_COLD inline void fail_reading(const BatchJob& job, const ReadContext& context) {
    // A wrapping dataset may have caught the exception that was noted, and thrown another.
    const bool knows_row = context.failure == std::current_exception();
    if (knows_row) {
        const std::string sample = job.describe(context.failed_row);
        if (context.failed_index == job.indices[context.failed_row]) fail_nested({"reading ", sample, " failed"});
        fail_nested({"reading ", sample, ", which is ", context.failed_index, " in its own part, failed"});
    }
    if (job.valid() == 1) fail_nested({"reading ", job.describe(0), " failed"});
    fail_nested({"reading the batch at positions ", job.first_position, " to ", job.first_position + job.valid() - 1,
                 " of epoch ", job.epoch, " failed"});
}

inline void read_or_fail(const DatasetBody& data, const BatchJob& job, std::span<const Index> indices,
                         const RowSet& rows) {
    try {
        data.read(indices, rows);
    } catch (...) {
        fail_reading(job, *rows.context);
    }
}

[[noreturn]] TENSORLOADER_COLD inline void fail_rejected(const BatchJob& job, const RejectedRows& rejected) {
    Index row = 0;
    while (!rejected.has(row)) ++row;
    const std::string& reason = rejected.reason(row);
    fail({job.describe(row), " is rejected: ", reason, reason.ends_with('.') ? " To" : "; to",
          " go on without such samples, use without_bad_samples, or set a loader's bad_samples to ",
          "BadSamples::replace."});
}

/// Draws another position of the order, which has at least two. It is within 32 of `position` at first, so that it is
/// in the pages that are being read anyway. That reach doubles every four attempts, to get out of a bad stretch. Users'
/// seeds depend on all of this.
inline Index nearby_position(const BatchJob& job, Index position, int attempt) {
    const Index reach = Index{32} << (attempt / 4);
    const Index first = std::max<Index>(position - reach, 0);
    const Index last = std::min(position + reach, job.replacing->order.size() - 1);
    const Key key = derive(derive(epoch_key(Purpose::replacement, job.seed, job.epoch), position), attempt);
    const Index drawn = first + below(key, last - first);
    return drawn < position ? drawn : drawn + 1;
}

/// The error is about the row's own sample, and not the last one that was tried.
[[noreturn]] TENSORLOADER_COLD inline void fail_unreplaced(const BatchJob& job, Index row, int tried) {
    const Rejection* own = job.replacing->rejected.data();
    while (own->row != row) ++own;
    job.replacing->indices[row] = own->index;
    fail({job.describe(row), " is rejected: ", own->reason, "; so is every sample that was tried in its row, ", tried,
          " in all. Is the whole dataset bad?"});
}

/// Returns the index that a rejected row is to try next. `attempt` counts from 0.
TENSORLOADER_COLD inline Index next_candidate(const DatasetBody& data, const BatchJob& job, Index row, int attempt) {
    constexpr int most_rejections = 64;
    const AnyOrder& order = job.replacing->order;
    if (attempt + 1 == most_rejections || order.size() == 1) fail_unreplaced(job, row, attempt + 1);
    const Index own = job.first_position + row;
    const Index position = order.replacement(own, nearby_position(job, own, attempt), attempt);
    if (position < 0) fail_unreplaced(job, row, attempt + 1);
    Index index = 0;
    try {
        order.fill(position, {&index, 1});
    } catch (...) {
        fail_nested({"the sampler failed at position ", position, " of epoch ", job.epoch});
    }
    if (index < 0 || index >= data.size)
        fail({"the sampler asked for sample ", index, " at position ", position, ", but the dataset has ", data.size,
              " samples."});
    return index;
}

/// Reads other samples into the rejected rows, until each has a good one. A row keeps its own position and draws.
TENSORLOADER_COLD inline void replace_rejected(const DatasetBody& data, const BatchJob& job, const RowSet& rows) {
    RejectedRows& rejected = rows.context->rejected;
    const Borrowed<Index> candidates(rows.context->scratch, rows.size);
    const Borrowed<RowTarget> targets(rows.context->scratch, rows.size);
    for (int attempt = 0; rejected.any(); ++attempt) {
        std::size_t count = 0;
        for (Index row = 0; row < job.valid(); ++row) {
            if (!rejected.has(row)) continue;
            if (attempt == 0) job.replacing->rejected.push_back({row, job.indices[row], rejected.reason(row)});
            job.replacing->indices[row] = next_candidate(data, job, row, attempt);
            candidates.values[count] = job.indices[row];
            targets.values[count] = rows.target(row);
            ++count;
        }
        rejected.clear();
        read_or_fail(data, job, candidates.values.first(count), rows.with_targets(targets.values.first(count)));
    }
}

/// Reads a job's stored rows into `columns`. An exception from the dataset comes out nested in an Error. Replacing a
/// sample changes the job's indices, so a backend calls this before it gathers any field from memory.
inline void read_rows(const DatasetBody& data, const BatchJob& job, const Column* columns, ScratchStack& scratch) {
    scratch.sequences.reset();
    if (job.indices.empty()) return;
    const BadSamples bad_samples = job.replacing != nullptr ? BadSamples::replace : BadSamples::fail;
    ReadContext context{job.seed, job.epoch, job.first_position, scratch, bad_samples};
    const RowSet rows{&context, data.schema, columns, job.indices.size()};
    read_or_fail(data, job, job.indices, rows);
    if (!context.rejected.any()) return;
    if (job.replacing == nullptr) fail_rejected(job, context.rejected);
    replace_rejected(data, job, rows);
}

} // namespace tensorloader::detail
