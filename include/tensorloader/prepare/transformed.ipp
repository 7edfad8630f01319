// Defines the entry point of transformed.hpp.
#pragma once

#include <tensorloader/arch/cpu/staged_dataset.hpp>
#include <tensorloader/prepare/transformed.hpp>
#include <tensorloader/transform/fold.hpp>

namespace tensorloader::detail {

TENSORLOADER_ENTRY AnyDataset make_transformed(const Body& source, const std::vector<Transform>& transforms) try {
    const Body data = with_copied_fields(source, transforms);
    return make_dataset<cpu::StagedDataset>(data, fold(data->schema, transforms), best_isa(), cpu::Draws::of_its_own);
} catch (...) {
    rethrow_as_error("transformed");
}

} // namespace tensorloader::detail
