// Chooses the kernel for a plan.
#pragma once

#include <tensorloader/arch/cpu/avx2_image.hpp>
#include <tensorloader/arch/cpu/chain.hpp>
#include <tensorloader/arch/cpu/copy.hpp>
#include <tensorloader/arch/cpu/flat.hpp>
#include <tensorloader/arch/cpu/image.hpp>
#include <tensorloader/arch/cpu/kernel.hpp>
#include <tensorloader/arch/cpu/one_hot.hpp>
#include <tensorloader/arch/cpu/operation_kernels.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/transform/plan.hpp>

#include <memory>
#include <utility>
#include <vector>

namespace tensorloader::detail::cpu {

/// Returns the simplest kernel that can run the plan. Its output rows must not be empty.
TENSORLOADER_COLD inline std::unique_ptr<Kernel> choose_kernel(const Plan& plan, Isa isa) {
    if (plan.operation) {
        std::vector<std::unique_ptr<Kernel>> inner(plan.operation->inner_plans.size());
        for (std::size_t i = 0; i < inner.size(); ++i) inner[i] = choose_kernel(*plan.operation->inner_plans[i], isa);
        return std::make_unique<OperationKernel>(plan, std::move(inner), isa);
    }
    if (plan.eraser) return std::make_unique<ErasingKernel>(plan, choose_kernel(plan.without_eraser(), isa));
    if (plan.is_copy()) return std::make_unique<CopyKernel>(bytes_of(plan.source), isa);
    if (plan.classes != 0) return std::make_unique<OneHotKernel>(plan);
    const Chain chain = choose_chain(plan, isa);
    if (!plan.rearranges()) return std::make_unique<FlatKernel>(plan, chain, isa);
#ifdef TENSORLOADER_AVX2
    if (isa == Isa::avx2 && avx2::ByteImageKernel::can_run(plan)) return std::make_unique<avx2::ByteImageKernel>(plan);
#endif
    return std::make_unique<ImageKernel>(plan, chain);
}

} // namespace tensorloader::detail::cpu
