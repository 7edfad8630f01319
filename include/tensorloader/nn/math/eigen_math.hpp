// The Cpu architecture's math, on Eigen and all the cores. Eigen chooses its instructions when compiled: build with
// -march=native.
#pragma once

#include <tensorloader/arch/cpu/cpu.hpp>
#include <tensorloader/nn/math/eigen/convolve.hpp>
#include <tensorloader/nn/math/eigen/pointwise.hpp>
#include <tensorloader/nn/math/eigen/pool.hpp>
#include <tensorloader/nn/math/eigen/product.hpp>
#include <tensorloader/nn/math/eigen/zip.hpp>

namespace tensorloader::nn::detail {

class EigenMath final : public HostMath {
public:
    explicit EigenMath(int threads) : team_(threads) {}

    void run(const Work& job) override {
        std::visit([this](const auto& kind) { execute(kind); }, job);
    }

private:
    template <class Kind> void execute(const Kind& job) {
        if constexpr (std::derived_from<Kind, Convolution>)
            convolver_.execute(job);
        else if constexpr (OneOf<Kind, Softmax, SoftmaxBack>)
            by_element(job, job.lines.length);
        else if constexpr (std::same_as<Kind, Score>)
            by_element(job, job.width);
        else if constexpr (OneOf<Kind, Drop, AddUp>)
            by_element(job, 1);
        else
            eigen::execute(team_, job);
    }

    template <ElementJob Kind> void by_element(const Kind& job, Index cost) {
        team_.for_pieces(job.count, divide_up(eigen::grain / 2, cost), [&](Index first, Index count) {
            const Kind copy = job; // Stores cannot alias it.
            for (Index i = first; i < first + count; ++i) copy(i);
        });
    }

    Team team_;
    eigen::Convolver convolver_{*this, team_};
};

template <> struct MathFor<Cpu> {
    static std::unique_ptr<Math> make(const Cpu& /*arch*/, int threads) {
        return std::make_unique<EigenMath>(threads > 0 ? threads : usable_cores());
    }
};

} // namespace tensorloader::nn::detail
