// Which stages have no kernel, and so run on the workers before a batch crosses the bus.
#pragma once

#include <tensorloader/arch/cpu/staged_dataset.hpp>
#include <tensorloader/arch/early_stages.hpp>
#include <tensorloader/arch/pipeline.hpp>

#include <cstddef>

namespace tensorloader::detail::cuda {

/// Those are the last stage without a kernel, and all before it.
inline std::ptrdiff_t count_host_stages(const Stages& stages) {
    std::ptrdiff_t count = std::ssize(stages.plans);
    while (count > 0 &&
           (!stages.plans[count - 1].operation || stages.plans[count - 1].operation->resizing() != nullptr))
        --count;
    return count;
}

/// Returns a pipeline that makes the same batches, and whose stages all have kernels.
inline SharedPipeline with_host_stages_done(const SharedPipeline& pipeline) {
    for (const Stages& stages : pipeline->fields)
        if (count_host_stages(stages) > 0)
            return with_early_stages(*pipeline, count_host_stages, cpu::make_early_stages, best_isa());
    return pipeline;
}

} // namespace tensorloader::detail::cuda
