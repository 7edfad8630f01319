// Makes a batch in host memory: finds each field's stored rows and runs its kernel over them.
#pragma once

#include <tensorloader/arch/cpu/avx2_image.hpp>
#include <tensorloader/arch/cpu/flat.hpp>
#include <tensorloader/arch/cpu/one_hot.hpp>

namespace tensorloader::detail::cpu {

TENSORLOADER_SETUP inline std::unique_ptr<Kernel> choose_kernel(const Plan& plan, Isa isa) {
    Kernel* kernel = nullptr;
    if (plan.is_copy())
        kernel = new CopyKernel(bytes_of(plan.source), isa);
    else if (plan.classes != 0)
        kernel = new OneHotKernel(plan);
    else if (!plan.rearranges())
        kernel = new FlatKernel(plan, isa);
#ifdef TENSORLOADER_AVX2
    else if (isa == Isa::avx2 && avx2::ByteImageKernel::takes(plan))
        kernel = new avx2::ByteImageKernel(plan);
#endif
    else
        kernel = new ImageKernel(plan, isa);
    return std::unique_ptr<Kernel>(kernel);
}

class Filler {
public:
    TENSORLOADER_SETUP Filler(Source source, Isa isa) : source_(std::move(source)), routes_(source_.plans.size()) {
        for (std::size_t field = 0; field < routes_.size(); ++field) {
            const Plan& plan = source_.plans[field];
            Route& route = routes_[field];
            route.resident = source_.data->resident(field);
            route.from_bytes = bytes_of(plan.source);
            route.to_bytes = bytes_of(plan.output);
            route.in_place = !route.resident && plan.is_copy();
            if (!route.in_place && route.to_bytes != 0) route.kernel = choose_kernel(plan, isa);
            reads_ = reads_ || !route.resident;
        }
    }

    TENSORLOADER_SETUP HostLayout layout(Index rows) const {
        std::vector<Index> staged;
        for (const Route& route : routes_)
            staged.push_back(route.resident || route.in_place ? HostLayout::unstaged : route.from_bytes);
        return {output_schema(source_.plans), staged, rows};
    }

    void fill(const Job& job, std::span<std::byte* const> outputs, Workspace& workspace) const {
        const Index valid = job.valid();
        for (std::size_t field = 0; field < routes_.size(); ++field) {
            const Index row_bytes = routes_[field].to_bytes;
            if (routes_[field].in_place) workspace.columns[field] = {outputs[field], row_bytes};
            if (job.size > valid) std::memset(outputs[field] + valid * row_bytes, 0, (job.size - valid) * row_bytes);
        }
        if (valid == 0) return;
        if (reads_) read_rows(*source_.data, job, workspace.columns.data(), workspace.scratch);

        const Key key = job.transform_key();
        const std::byte** rows = workspace.rows;
        for (std::size_t field = 0; field < routes_.size(); ++field) {
            const Route& route = routes_[field];
            if (!route.kernel) continue;
            if (route.resident)
                route.resident.locate(job.indices, rows);
            else
                for (Index row = 0; row < valid; ++row)
                    rows[row] = workspace.columns[field].data + row * route.from_bytes;
            std::fill_n(rows + valid, Workspace::lookahead, rows[valid - 1]);
            const Plan& plan = source_.plans[field];
            for (Index row = 0; plan.classes != 0 && row < valid; ++row) check_labels(plan, job, row, rows[row]);
            route.kernel->run({rows, valid, outputs[field], key, job.first_position});
        }
    }

private:
    /// A field is gathered from where it resides, or read into the output, or read into a staging area.
    struct Route {
        Resident resident;
        bool in_place = false;
        Index from_bytes = 0, to_bytes = 0;
        std::unique_ptr<Kernel> kernel;
    };

    Source source_;
    std::vector<Route> routes_;
    bool reads_ = false;
};

} // namespace tensorloader::detail::cpu
