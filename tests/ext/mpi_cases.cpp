// Runs on three ranks, the last of which does what the argument names. outside.cmake has what each case must print.
#include <tensorloader/dataset/array.hpp>
#include <tensorloader/dataset/ragged.hpp>
#include <tensorloader/dataset/with_origin.hpp>
#include <tensorloader/ext/mpi.hpp>

#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace tl = tensorloader;

int main(int argc, char** argv) {
    return tl::mpi::run(argc, argv, [&] {
        const int rank = tl::mpi::shard().rank;
        const auto does = [&](std::string_view name) { return rank == 2 && argv[1] == name ? 1 : 0; };
        const int size = 10 + does("size");
        tl::detail::FileHashes files;
        for (const char* contents : does("order") == 1 ? std::vector{"b", "a"} : std::vector{"a", "b"})
            files.append(tl::detail::FileHashes::of_file(contents));
        const tl::AnyDataset data =
            tl::detail::with_origin(tl::array(std::vector<float>(size), {size}, "x"), {.files = files});
        const tl::LoaderOptions options =
            tl::mpi::sharded(data, {.batch_size = 1 + does("batch"), .seed = does("seed") == 1 ? 1U : 0U});
        const tl::AnyDataset sequences = tl::ragged(std::vector<float>(9), std::vector<int>{0, 9}, "x");
        static_cast<void>(tl::mpi::sharded(sequences, {.transforms = {tl::on("x", tl::truncate(5 + does("truncate")))},
                                                       .batching = tl::ByLength{"x", /*budget=*/does("budget")}}));
        if (does("throws") == 1) throw std::runtime_error("it failed");
        if (does("leaves") == 1 || does("caught") == 1) return;
        if (does("finishes") == 1) tl::mpi::finish();
        if (argv[1] == std::string_view("caught")) try {
                tl::mpi::sum({});
            } catch (const tl::Error&) {
                return;
            }

        const float mean_of_rank[] = {NAN, 2, 5};
        float mean[] = {mean_of_rank[rank]};
        const tl::Index rows = tl::mpi::average(mean, rank);
        double sum[] = {static_cast<double>(options.shard.rank)};
        tl::mpi::sum(sum);
        if (rank == 0)
            std::printf("mean %g of %d rows, sum %g in a world of %d\n", mean[0], static_cast<int>(rows), sum[0],
                        tl::Shard::from_environment().world);
    });
}
