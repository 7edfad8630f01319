// Chooses the kernel for a plan, among those of its family.
#pragma once

#include <tensorloader/arch/cpu/avx2_image.hpp>
#include <tensorloader/arch/cpu/flat.hpp>
#include <tensorloader/arch/cpu/one_hot.hpp>

namespace tensorloader::detail {

template <Family F> struct CpuKernels {
    TENSORLOADER_SETUP static cpu::Kernel* make(const Plan& plan, [[maybe_unused]] Isa isa) {
        if constexpr (F == Family::one_hot) {
            return new cpu::OneHotKernel(plan);
        } else {
            const cpu::Chain chain = cpu::choose_chain<F != Family::arithmetic>(plan, isa);
            if constexpr (F == Family::image) {
#ifdef TENSORLOADER_AVX2
                if (isa == Isa::avx2 && plan.rearranges() && cpu::avx2::ByteImageKernel::takes(plan))
                    return new cpu::avx2::ByteImageKernel(plan);
#endif
                if (plan.rearranges()) return new cpu::ImageKernel(plan, chain);
            }
            return new cpu::FlatKernel(plan, chain, isa);
        }
    }
};

namespace cpu {

TENSORLOADER_SETUP inline Owned<Kernel> choose_kernel(const Plan& plan, Isa isa) {
    return Owned<Kernel>(plan.is_copy() ? new CopyKernel(bytes_of(plan.source), isa) : plan.kernels.make(plan, isa));
}

} // namespace cpu
} // namespace tensorloader::detail
