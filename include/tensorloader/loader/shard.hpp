// A process's place in a job of several.
#pragma once

#include <tensorloader/core/error.hpp>

#include <cstdlib>

namespace tensorloader {

/// This process's place among those that share each epoch.
struct Shard {
    int rank = 0;
    int world = 1;

    /// What torchrun, mpirun of Open MPI or MPICH, or srun of Slurm has set, in that order, because each may be started
    /// by the next. Without any of them, the process is alone.
    static Shard from_environment();
};

namespace detail {

inline bool is_set(const char* variable) {
    const char* text = std::getenv(variable);
    return text != nullptr && *text != '\0';
}

inline Shard read_shard(const char* rank_name, const char* world_name) {
    constexpr long long most = 1 << 30;
    const auto read = [&](const char* name) {
        if (!is_set(name))
            fail({"Shard::from_environment: of ", rank_name, " and ", world_name, ", ", name,
                  " is not set. Set both, or neither."});
        const char* text = std::getenv(name);
        char* end = nullptr;
        const long long value = std::strtoll(text, &end, 10);
        if (*end != '\0' || value < 0 || value > most)
            fail({"Shard::from_environment: ", name, " is \"", text, "\". It must be a whole number from 0."});
        return static_cast<int>(value);
    };
    const Shard shard{read(rank_name), read(world_name)};
    if (shard.rank >= shard.world)
        fail({"Shard::from_environment: ", rank_name, " is ", shard.rank, ", but ", world_name, " is ", shard.world,
              ". Ranks count from 0."});
    return shard;
}

} // namespace detail

inline Shard Shard::from_environment() {
    using detail::is_set;
    using detail::read_shard;
    if (is_set("RANK") || is_set("WORLD_SIZE")) return read_shard("RANK", "WORLD_SIZE");
    if (is_set("OMPI_COMM_WORLD_RANK") || is_set("OMPI_COMM_WORLD_SIZE"))
        return read_shard("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE");
    if (is_set("PMI_RANK") && is_set("PMI_SIZE")) return read_shard("PMI_RANK", "PMI_SIZE");
    if (is_set("SLURM_STEP_NUM_TASKS")) return read_shard("SLURM_PROCID", "SLURM_STEP_NUM_TASKS");
    if (!is_set("SLURM_PROCID")) return {};
    // Without srun, a job's script runs once, as task 0 of all those that were asked for.
    if (is_set("SLURM_JOB_ID") && std::string_view(std::getenv("SLURM_PROCID")) == "0") return {};
    return read_shard("SLURM_PROCID", "SLURM_NTASKS");
}

} // namespace tensorloader
