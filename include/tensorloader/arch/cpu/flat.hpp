// Runs a plan that converts values and leaves each in its place.
#pragma once

#include <tensorloader/arch/cpu/converter.hpp>
#include <tensorloader/arch/cpu/copy.hpp>

namespace tensorloader::detail::cpu {

class FlatKernel final : public Kernel {
public:
    FlatKernel(const Plan& plan, const Chain& chain, Isa isa)
        : converter_(plan, chain), elements_(plan.source.shape.elements()), from_bytes_(bytes_of(plan.source)),
          to_bytes_(bytes_of(plan.output)), copy_(choose_copy(from_bytes_, isa)) {}

    void run(const FieldJob& job) const override {
        if (from_bytes_ <= 256 && elements_ < 64) return run_short_rows(job);
        const Index distance = prefetch_distance(from_bytes_);
        for (Index row = 0; row < job.rows.count; ++row)
            converter_.run(job.rows[row], job.output + row * to_bytes_, elements_, 0, job.rows.ahead(row, distance));
    }

private:
    // Short rows are packed first, so that the vectors are full and the calls few.
    void run_short_rows(const FieldJob& job) const {
        alignas(cache_line) std::byte packed[8192];
        const Index most = Index{sizeof packed} / from_bytes_;
        for (Index row = 0; row < job.rows.count; row += most) {
            const Index count = std::min(most, job.rows.count - row);
            copy_(job.rows.after(row), count, from_bytes_, packed);
            converter_.run(packed, job.output + row * to_bytes_, count * elements_, 0, packed);
        }
    }

    Converter converter_;
    Index elements_, from_bytes_, to_bytes_;
    CopyRows copy_;
};

} // namespace tensorloader::detail::cpu
