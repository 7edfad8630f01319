// Makes a batch in host memory: finds each field's stored rows and runs its kernel over them.
#pragma once

#include <tensorloader/arch/cpu/choose_kernel.hpp>

namespace tensorloader::detail::cpu {

class Filler {
public:
    Filler(SharedPipeline pipeline, Isa isa) : pipeline_(std::move(pipeline)), routes_(pipeline_->plans.size()) {
        for (std::size_t field = 0; field < routes_.size(); ++field) {
            const Plan& plan = pipeline_->plans[field];
            Route& route = routes_[field];
            route.resident = pipeline_->data->in_memory(field);
            route.from_bytes = bytes_of(plan.source);
            route.to_bytes = bytes_of(plan.output);
            route.in_place = !route.resident && plan.is_copy();
            if (!route.in_place && route.to_bytes != 0) route.kernel = choose_kernel(plan, isa);
            reads_ = reads_ || !route.resident;
        }
    }

    HostLayout layout(Index rows) const {
        std::vector<Index> staged(routes_.size(), HostLayout::unstaged);
        for (std::size_t i = 0; i < routes_.size(); ++i)
            if (!routes_[i].resident && !routes_[i].in_place) staged[i] = routes_[i].from_bytes;
        return {output_schema(pipeline_->plans), staged, rows};
    }

    void fill(const BatchJob& job, std::span<std::byte* const> outputs, Workspace& workspace) const {
        const Index valid = job.valid();
        for (std::size_t field = 0; field < routes_.size(); ++field) {
            const Index row_bytes = routes_[field].to_bytes;
            if (routes_[field].in_place) workspace.columns[field] = {outputs[field], row_bytes};
            if (job.size > valid) std::memset(outputs[field] + valid * row_bytes, 0, (job.size - valid) * row_bytes);
        }
        if (valid == 0) return;
        if (reads_) read_rows(*pipeline_->data, job, workspace.columns.data(), workspace.scratch);

        if (valid <= few_rows) start_fetching(job);

        const Key key = job.transform_key();
        for (std::size_t field = 0; field < routes_.size(); ++field) {
            const Route& route = routes_[field];
            if (!route.kernel) continue;
            StoredRows rows{workspace.columns[field].data, route.from_bytes, workspace.numbers, valid};
            if (route.resident)
                rows = route.resident.locate(job.indices, workspace.numbers);
            else
                for (Index row = 0; row < valid; ++row) workspace.numbers[row] = row;
            route.kernel->check(job, rows);
            route.kernel->run({rows, outputs[field], key, job.first_position});
        }
    }

private:
    static constexpr Index few_rows = 32;

    /// A kernel prefetches only some rows ahead, so in a small batch each field would wait for memory in turn.
    void start_fetching(const BatchJob& job) const {
        for (const Route& route : routes_) {
            if (!route.resident || !route.kernel) continue;
            const Index count = std::min(job.valid(), prefetch_distance(route.from_bytes));
            for (Index row = 0; row < count; ++row)
                prefetch(route.resident.address_of(job.indices[row]), std::min<Index>(route.from_bytes, 1024));
        }
    }

    /// A field is gathered from where it resides, or read into the output, or read into a staging area.
    struct Route {
        FieldInMemory resident;
        bool in_place = false;
        Index from_bytes = 0, to_bytes = 0;
        std::unique_ptr<Kernel> kernel;
    };

    SharedPipeline pipeline_;
    std::vector<Route> routes_;
    bool reads_ = false;
};

} // namespace tensorloader::detail::cpu
