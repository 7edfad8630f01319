// Defines the entry point of permutation.hpp.
#pragma once

#include <tensorloader/sampler/permutation.hpp>

namespace tensorloader::detail {

TENSORLOADER_ENTRY void Permutation::apply(std::span<Index> values, Isa isa) const {
    if (values.size() < lanes / 2) {
        for (Index& value : values) value = (*this)(value);
        return;
    }
    for (std::size_t done = 0; done < values.size(); done += chunk) {
        const int count = static_cast<int>(values.size() - done < chunk ? values.size() - done : chunk);
        apply_chunk(values.data() + done, count, isa);
    }
}

} // namespace tensorloader::detail
