// Chooses the kernel for a plan.
#pragma once

#include <tensorloader/arch/cpu/avx2_image.hpp>
#include <tensorloader/arch/cpu/flat.hpp>
#include <tensorloader/arch/cpu/one_hot.hpp>

#include <memory>

namespace tensorloader::detail::cpu {

inline std::unique_ptr<Kernel> choose_kernel(const Plan& plan, Isa isa) {
    if (plan.is_copy()) return std::make_unique<CopyKernel>(bytes_of(plan.source), isa);
    if (plan.classes != 0) return std::make_unique<OneHotKernel>(plan);
    const Chain chain = choose_chain(plan, isa);
    if (!plan.rearranges()) return std::make_unique<FlatKernel>(plan, chain, isa);
#ifdef TENSORLOADER_AVX2
    if (isa == Isa::avx2 && avx2::ByteImageKernel::takes(plan)) return std::make_unique<avx2::ByteImageKernel>(plan);
#endif
    return std::make_unique<ImageKernel>(plan, chain);
}

} // namespace tensorloader::detail::cpu
