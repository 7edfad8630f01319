// The program mnist_mpi, which is mnist on many processes: mpirun -n 4 mnist_mpi --data DIR. run.hpp and training.hpp
// show where each call is made.
#include "command_line.hpp"
#include "ranks.hpp"

#include <tensorloader/ext/mpi.hpp>
#include <tensorloader/tensorloader.hpp>

#include <span>
#include <string>

namespace tl = tensorloader;

class MpiRanks final : public Ranks {
public:
    tl::Shard shard() const override { return tl::mpi::shard(); }

    tl::LoaderOptions sharded(const tl::AnyDataset& data, const tl::LoaderOptions& options) const override {
        return tl::mpi::sharded(data, options);
    }

    void require_same(const std::string& what, const std::string& value) const override {
        tl::mpi::require_same(what, value);
    }

    void sum(std::span<double> values) const override { tl::mpi::sum(values); }

    void average(std::span<float> means, tl::Index rows) const override { tl::mpi::average(means, rows); }
};

int main(int argc, char** argv) {
    return tl::mpi::run(argc, argv, [&] { return mnist_main(argc, argv, MpiRanks()); });
}
