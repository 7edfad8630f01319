// Runs a plan that converts values and leaves each in its place.
#pragma once

#include <tensorloader/arch/cpu/chain.hpp>
#include <tensorloader/arch/cpu/converter.hpp>
#include <tensorloader/arch/cpu/copy.hpp>
#include <tensorloader/arch/cpu/kernel.hpp>
#include <tensorloader/arch/cpu/prefetch.hpp>
#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/transform/plan.hpp>

#include <algorithm>
#include <cstddef>

namespace tensorloader::detail::cpu {

/// Treats each row as one run of elements, whatever its shape.
class FlatKernel final : public Kernel {
public:
    FlatKernel(const Plan& plan, const Chain& chain, Isa isa)
        : converter_(plan, chain), elements_(plan.source.shape.elements()), stored_bytes_(bytes_of(plan.source)),
          output_bytes_(bytes_of(plan.output)), distance_(prefetch_distance(stored_bytes_)),
          copy_(choose_copy(stored_bytes_, isa)) {}

    void run(const FieldJob& job) const override {
        if (stored_bytes_ <= most_packed_row_bytes && elements_ <= most_packed_row_elements)
            run_packed(job);
        else
            converter_.run_rows(job.rows, job.output, elements_, distance_);
    }

private:
    /// Rows within both of these limits are too short to be worth a call of the converter each.
    static constexpr Index most_packed_row_bytes = 256;
    static constexpr Index most_packed_row_elements = 63;
    /// Such rows are packed into a buffer of this size, which stays in the first-level cache.
    static constexpr Index packing_bytes = 8192;

    /// Copies many rows end to end and converts them as one run, so that the vectors are full and the calls few.
    void run_packed(const FieldJob& job) const {
        alignas(cache_line) std::byte packed[packing_bytes];
        const Index rows_at_once = packing_bytes / stored_bytes_;
        for (Index row = 0; row < job.rows.count; row += rows_at_once) {
            const Index count = std::min(rows_at_once, job.rows.count - row);
            copy_(job.rows.after(row), count, stored_bytes_, packed);
            converter_.run(packed, job.output + row * output_bytes_, count * elements_, /*first=*/0, /*ahead=*/packed);
        }
    }

    Converter converter_;
    Index elements_;     ///< The elements of a row.
    Index stored_bytes_; ///< The size of a stored row.
    Index output_bytes_; ///< The size of an output row.
    Index distance_;     ///< How many rows ahead it prefetches.
    CopyRows copy_;
};

} // namespace tensorloader::detail::cpu
