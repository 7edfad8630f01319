// A dataset together with what is to be done to each of its fields.
#pragma once

#include <tensorloader/arch/mixer.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/transform/stages.hpp>

#include <memory>
#include <vector>

namespace tensorloader::detail {

/// What a backend is made for.
struct Pipeline {
    Body data;
    std::vector<Stages> fields; ///< One for each of the dataset's fields.
    bool rows_change = false;   ///< Whether rows are rewritten between batches, so that no copy of them may be kept.
    Index ring_rows = 0;        ///< About how many rows a loader's slots hold together, if it has no workers.
    std::shared_ptr<const Mixer> mixer{}; ///< It is null unless the rows are mixed.
};

using SharedPipeline = std::shared_ptr<const Pipeline>;

} // namespace tensorloader::detail
