#include "support/loading.hpp"
#include "support/warnings.hpp"

#include <unistd.h>

namespace shard_test {

/// The rank and the world, with only these of the launchers' variables set.
List under(std::initializer_list<std::pair<const char*, const char*>> variables) {
    for (const char* name :
         {"RANK", "WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "SLURM_PROCID", "SLURM_NTASKS",
          "SLURM_STEP_NUM_TASKS", "SLURM_JOB_ID", "PMI_RANK", "PMI_SIZE", "PMIX_RANK", "MV2_COMM_WORLD_RANK",
          "MV2_COMM_WORLD_SIZE", "SLURM_PTY_PORT", "SLURM_TASK_PID"})
        unsetenv(name);
    for (const auto& [name, value] : variables) setenv(name, value, 1);
    const tl::Shard shard = tl::Shard::from_environment();
    return {shard.rank, shard.world};
}

TEST_CASE("a shard comes from the innermost launcher") {
    CHECK(under({{"RANK", "5"}, {"WORLD_SIZE", "8"}, {"SLURM_PROCID", "1"}, {"SLURM_NTASKS", "2"}}) == List{5, 8});
    CHECK(under({{"OMPI_COMM_WORLD_RANK", "2"}, {"OMPI_COMM_WORLD_SIZE", "3"}, {"SLURM_PROCID", "0"}}) == List{2, 3});
    CHECK(under({{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "8"}, {"SLURM_STEP_NUM_TASKS", "4"}, {"SLURM_JOB_ID", "9"}}) ==
          List{0, 4});
    CHECK(under({{"SLURM_PROCID", "3"}, {"SLURM_NTASKS", "8"}}) == List{3, 8});
    CHECK(under({{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "8"}, {"SLURM_JOB_ID", "9"}}) == List{0, 1});
    CHECK(under({{"PMI_RANK", "1"}, {"PMI_SIZE", "2"}}) == List{1, 2});
    CHECK_ERROR("OMPI_COMM_WORLD_RANK is not set", under({{"OMPI_COMM_WORLD_SIZE", "4"}}));
    CHECK_ERROR("WORLD_SIZE is not set", under({{"RANK", "1"}}));
    CHECK_ERROR("RANK is \"one\"", under({{"RANK", "one"}, {"WORLD_SIZE", "2"}}));
    CHECK_ERROR("RANK is 2, but WORLD_SIZE is 2", under({{"RANK", "2"}, {"WORLD_SIZE", "2"}}));
    CHECK(under({}) == List{0, 1});
}

TEST_CASE("a process that only inherited a step's variables is alone, with a warning") {
    const std::string own_id = std::to_string(getpid());
    List found;
    CHECK_WARNING("srun --pty",
                  found = under({{"SLURM_PROCID", "0"}, {"SLURM_STEP_NUM_TASKS", "4"}, {"SLURM_PTY_PORT", "4711"}}));
    CHECK(found == List{0, 1});
    CHECK_WARNING("fewer tasks",
                  found = under({{"SLURM_PROCID", "0"}, {"SLURM_STEP_NUM_TASKS", "4"}, {"SLURM_NTASKS", "1"}}));
    CHECK(found == List{0, 1});

    // The tasks of an srun that is typed into such a shell are real.
    CHECK(under({{"SLURM_PROCID", "2"}, {"SLURM_STEP_NUM_TASKS", "4"}, {"SLURM_PTY_PORT", "4711"}}) == List{2, 4});
    CHECK(under({{"SLURM_PROCID", "0"},
                 {"SLURM_STEP_NUM_TASKS", "4"},
                 {"SLURM_PTY_PORT", "4711"},
                 {"SLURM_TASK_PID", own_id.c_str()}}) == List{0, 4});
    CHECK_NO_WARNING(
        under({{"SLURM_PROCID", "0"}, {"SLURM_STEP_NUM_TASKS", "1"}, {"SLURM_PTY_PORT", "4711"}, {"PMIX_RANK", "0"}}));
    CHECK_NO_WARNING(under({}));
}

TEST_CASE("a rank without a world is not taken for a process that is alone") {
    for (const char* name : {"PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK"}) {
        CHECK_ERROR(name, under({{name, "3"}}));
        CHECK_WARNING(name, under({{name, "0"}}));
    }
    CHECK(under({{"MV2_COMM_WORLD_RANK", "3"}, {"MV2_COMM_WORLD_SIZE", "5"}}) == List{3, 5});
    CHECK(under({{"PMIX_RANK", "1"}, {"SLURM_PROCID", "1"}, {"SLURM_STEP_NUM_TASKS", "2"}}) == List{1, 2});
    CHECK(under({}) == List{0, 1});
}

/// The samples of each update of two epochs, when `world` ranks accumulate `batches` batches of 2.
std::vector<List> updates_of(int world, Index batches) {
    std::vector<List> updates(6);
    for (int rank = 0; rank < world; ++rank) {
        DataLoader loader(
            counting(31),
            {.batch_size = 2, .tail = tl::Tail::drop, .shard = {rank, world}, .batches_per_update = batches});
        CHECK(loader.size() == 3 * batches);
        for (List& update : updates)
            for (Index i = 0; i < batches; ++i) update = sorted(update + xs(loader.next()));
    }
    return updates;
}

TEST_CASE("with batches_per_update, every world size drops the same tail") {
    const std::vector<List> expected{iota(8), iota(8, 8), iota(8, 16), iota(8), iota(8, 8), iota(8, 16)};
    CHECK(updates_of(1, 4) == expected);
    CHECK(updates_of(2, 2) == expected);
    CHECK(updates_of(4, 1) == expected);
    CHECK(one_epoch(DataLoader(counting(31), {.batch_size = 2, .batches_per_update = 4})) == iota(31));
    CHECK_ERROR("batches_per_update is 0", DataLoader(counting(3), {.batches_per_update = 0}));
}

} // namespace shard_test
