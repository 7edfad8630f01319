// A process's place in a job of several.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/system/this_process.hpp>
#include <tensorloader/core/warning.hpp>

#include <cstdlib>

namespace tensorloader {

/// This process's place among those that share each epoch.
struct Shard {
    int rank = 0;
    int world = 1;

    /// What torchrun, mpirun of Open MPI, MPICH or MVAPICH, or srun of Slurm has set, in that order, because each may
    /// be started by the next. Without any of them, the process is alone.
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

inline bool is_zero(const char* variable) { return is_set(variable) && std::string_view(std::getenv(variable)) == "0"; }

/// A shell or a job that is started from inside a step of srun inherits the step's variables, and is itself task 0.
/// This says why the process is such a one, or returns null.
inline const char* why_only_inherited() {
    if (!is_zero("SLURM_PROCID")) return nullptr;
    // Slurm sets this to the process that it starts, so a process with that id is a task itself.
    const bool is_started_by_slurm =
        is_set("SLURM_TASK_PID") && std::atoll(std::getenv("SLURM_TASK_PID")) == process_id();
    if (is_set("SLURM_PTY_PORT") && !is_started_by_slurm) return "it was started from the shell of srun --pty";
    // A step has no more tasks than its job.
    if (is_set("SLURM_NTASKS") &&
        std::atoll(std::getenv("SLURM_STEP_NUM_TASKS")) > std::atoll(std::getenv("SLURM_NTASKS")))
        return "its job has fewer tasks than that";
    if (read_system_file("/proc/self/cgroup").find("/step_batch") != std::string::npos)
        return "it is in a job's script, outside srun";
    return nullptr;
}

inline Shard slurm_shard() {
    if (is_set("SLURM_STEP_NUM_TASKS")) {
        const Shard shard = read_shard("SLURM_PROCID", "SLURM_STEP_NUM_TASKS");
        const char* reason = shard.world > 1 ? why_only_inherited() : nullptr;
        if (reason == nullptr) return shard;
        warn({"Shard::from_environment: SLURM_STEP_NUM_TASKS is ", shard.world,
              ", but this process is taken to be alone, because ", reason,
              ". Set RANK and WORLD_SIZE to say for certain."});
        return {};
    }
    if (!is_set("SLURM_PROCID")) return {};
    // Without srun, a job's script runs once, as task 0 of all those that were asked for.
    if (is_set("SLURM_JOB_ID") && is_zero("SLURM_PROCID")) return {};
    return read_shard("SLURM_PROCID", "SLURM_NTASKS");
}

/// Some launchers tell a process its rank and not the world. A process that seems to be alone must not have such a
/// rank.
inline void check_no_bare_rank() {
    for (const char* name : {"PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK"}) {
        if (!is_set(name)) continue;
        const std::string problem = join({"Shard::from_environment: ", name, " is ", std::getenv(name),
                                          ", but no variable gives the number of ranks.",
                                          " Set RANK and WORLD_SIZE, or use tl::mpi::shard()."});
        if (!is_zero(name)) fail({problem});
        // srun sets a bare rank too, and has said that its step has one task.
        if (!is_set("SLURM_STEP_NUM_TASKS")) warn({problem, " This process is taken to be alone."});
        return;
    }
}

} // namespace detail

inline Shard Shard::from_environment() {
    using detail::is_set;
    using detail::read_shard;
    if (is_set("RANK") || is_set("WORLD_SIZE")) return read_shard("RANK", "WORLD_SIZE");
    if (is_set("OMPI_COMM_WORLD_RANK") || is_set("OMPI_COMM_WORLD_SIZE"))
        return read_shard("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE");
    if (is_set("PMI_RANK") && is_set("PMI_SIZE")) return read_shard("PMI_RANK", "PMI_SIZE");
    if (is_set("MV2_COMM_WORLD_RANK") && is_set("MV2_COMM_WORLD_SIZE"))
        return read_shard("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE");
    const Shard shard = detail::slurm_shard();
    if (shard.world == 1) detail::check_no_bare_rank();
    return shard;
}

} // namespace tensorloader
