// The memory that a cache lends for decoding one part.
#pragma once

#include <tensorloader/core/system/own_pages.hpp>

#include <cstddef>
#include <memory>
#include <span>

namespace tensorloader::detail {

/// A block that has been used before, or null. Using it again spares the system the clearing of new pages.
using SpareBlock = std::unique_ptr<OwnPages>;

struct DecodingMemory {
    /// For a decoder that can work in memory that it is given. It need not call this.
    std::span<std::byte> working() {
        if (!for_working) for_working = std::make_unique<OwnPages>(working_bytes);
        return {for_working->data(), static_cast<std::size_t>(for_working->size())};
    }

    Index working_bytes = 0;
    SpareBlock for_working{};
    SpareBlock for_rows{}; ///< It is for the constructor of DecodedRows.
};

} // namespace tensorloader::detail
