// A dataset as a backend reads it.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/core/convert.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/transform/plan.hpp>

namespace tensorloader::detail {

/// What a backend is made for.
struct Pipeline {
    Body data;
    std::vector<Plan> plans;
    bool rows_change = false; ///< Whether rows are rewritten between batches, so that no copy of them may be kept.
};

using SharedPipeline = std::shared_ptr<const Pipeline>;

/// Reads a job's stored rows into `columns`. An exception from the dataset comes out nested in an Error.
inline void read_rows(const DatasetBody& data, const BatchJob& job, const Column* columns, IndexScratch& scratch) {
    if (job.indices.empty()) return;
    ReadContext context{job.seed, job.epoch, job.first_position, scratch};
    try {
        data.read(job.indices, {&context, data.schema, columns, job.indices.size()});
    } catch (...) {
        // A wrapping dataset may have caught that exception and thrown another.
        const Index row = context.failure == std::current_exception() ? context.failed_row : -1;
        if (row >= 0 && context.failed_index != job.indices[row])
            fail_nested(
                {"reading ", job.describe(row), ", which is ", context.failed_index, " in its own part, failed"});
        if (row >= 0 || job.valid() == 1) fail_nested({"reading ", job.describe(row < 0 ? 0 : row), " failed"});
        fail_nested({"reading the batch at positions ", job.first_position, " to ",
                     job.first_position + job.valid() - 1, " of epoch ", job.epoch, " failed"});
    }
}

/// The first element of a stored row that `one_hot` has no class for, even one that a crop would hide, or -1.
inline Index find_bad_label(const Plan& plan, const std::byte* stored) {
    for (Index i = 0, count = plan.geometry.source_height * plan.geometry.source_width; i < count; ++i) {
        const double label = read_number(stored, plan.source.dtype, i);
        if (!(label >= 0 && label < static_cast<double>(plan.classes)) ||
            label != static_cast<double>(static_cast<Index>(label)))
            return i;
    }
    return -1;
}

inline void check_labels(const Plan& plan, const BatchJob& job, Index row, const std::byte* stored) {
    if (const Index bad = find_bad_label(plan, stored); bad >= 0)
        fail({job.describe(row), ": \"", plan.source.name, "\" holds the label ",
              read_number(stored, plan.source.dtype, bad), ", but one_hot(", plan.classes,
              ") takes whole numbers from 0 to ", plan.classes - 1, ". Fix the data, or give more classes."});
}

} // namespace tensorloader::detail
