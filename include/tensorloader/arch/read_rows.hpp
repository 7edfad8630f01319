// What every backend does with a batch's stored rows: reads them, and checks their labels.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/pipeline.hpp>
#include <tensorloader/core/convert.hpp>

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

/// Reads a job's stored rows into `columns`. An exception from the dataset comes out nested in an Error.
inline void read_rows(const DatasetBody& data, const BatchJob& job, const Column* columns, IndexScratch& scratch) {
    if (job.indices.empty()) return;
    ReadContext context{job.seed, job.epoch, job.first_position, scratch};
    try {
        data.read(job.indices, {&context, data.schema, columns, job.indices.size()});
    } catch (...) {
        fail_reading(job, context);
    }
}

/// The first element of a stored row that `one_hot` has no class for, even one that a crop would hide, or -1.
inline Index find_bad_label(const Plan& plan, const std::byte* stored) {
    const Index count = plan.geometry.source_height * plan.geometry.source_width;
    for (Index i = 0; i < count; ++i) {
        const double label = read_number(stored, plan.source.dtype, i);
        const bool is_in_range = !is_nan(label) && label >= 0 && label < static_cast<double>(plan.classes);
        if (!is_in_range || label != static_cast<double>(static_cast<Index>(label))) return i;
    }
    return -1;
}

inline void check_labels(const Plan& plan, const BatchJob& job, Index row, const std::byte* stored) {
    const Index bad = find_bad_label(plan, stored);
    if (bad < 0) return;
    fail({job.describe(row), ": \"", plan.source.name, "\" holds the label ",
          read_number(stored, plan.source.dtype, bad), ", but one_hot(", plan.classes,
          ") takes whole numbers from 0 to ", plan.classes - 1, ". Fix the data, or give more classes."});
}

} // namespace tensorloader::detail
