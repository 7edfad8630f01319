// A batch as the net reads it.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/nn/common.hpp>

namespace tensorloader::nn::detail {

/// A view of a batch of any architecture, for code that is not a template.
struct Feed {
    const Schema& schema;
    const Buffers& buffers;
    Index rows;      ///< The valid ones.
    Index first_row; ///< The place of the first in the global batch.
};

} // namespace tensorloader::nn::detail
