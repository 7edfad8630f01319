// Defines the entry point of eigen_math.hpp.
#pragma once

#include <tensorloader/core/system/cores.hpp>
#include <tensorloader/loader/team.hpp>
#include <tensorloader/nn/math/eigen/convolve.hpp>
#include <tensorloader/nn/math/eigen/pointwise.hpp>
#include <tensorloader/nn/math/eigen/pool.hpp>
#include <tensorloader/nn/math/eigen/product.hpp>
#include <tensorloader/nn/math/eigen/zip.hpp>
#include <tensorloader/nn/math/eigen_math.hpp>

#include <concepts>
#include <memory>
#include <variant>

namespace tensorloader::nn::detail {

class EigenMath final : public HostMath {
public:
    explicit EigenMath(int threads) : team_(threads) {}

    void run(const AnyJob& job) override {
        std::visit([this](const auto& kind) { execute(kind); }, job);
    }

private:
    /// Chooses the way to run each kind of job.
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

    /// Runs the job's own loop body on the team. `cost` is roughly how many floats one element reads.
    template <ElementJob Kind> void by_element(const Kind& job, Index cost) {
        team_.for_pieces(job.count, divide_up(eigen::grain / 2, cost), [&](Index first, Index count) {
            const Kind copy = job; // The compiler knows that no store changes a local copy, and keeps it in registers.
            for (Index i = first; i < first + count; ++i) copy(i);
        });
    }

    Team team_;
    eigen::Convolver convolver_{*this, team_};
};

TENSORLOADER_ENTRY std::shared_ptr<Math> MathFor<Cpu>::make(const Cpu& /*arch*/, int threads) {
    return std::make_shared<EigenMath>(threads > 0 ? threads : usable_cores());
}

} // namespace tensorloader::nn::detail
