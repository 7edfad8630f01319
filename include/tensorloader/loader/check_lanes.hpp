// The warning about a sharded loader whose ranks would all read the same chunks.
#pragma once

#include <tensorloader/core/warning.hpp>
#include <tensorloader/loader/options.hpp>

#include <optional>
#include <string>

namespace tensorloader::detail {

/// The options and the sampler have been checked.
TENSORLOADER_COLD inline void check_lanes(const LoaderOptions& options) {
    const std::optional<Lanes> lanes = options.sampler.detail_lanes();
    const Index world = options.shard.world;
    if (!lanes || world == 1) return;
    const std::string given = join({"ChunkShuffle{.lanes = ", lanes->count, ", .run = ", lanes->run,
                                    "} with a world of ", world, " and a batch_size of ", options.batch_size});
    if (options.batching) {
        warn({given, ": ByLength deals each window of ", options.batching->window,
              " positions out to all ranks, so each decodes the others' chunks too. For a rank to read only its own, ",
              "leave batching out, and set lanes to ", world, " and run to the batch_size."});
        return;
    }
    // A batch takes batch_size / run lanes, and a step takes `world` times as many.
    const bool is_whole = options.batch_size % lanes->run == 0 && lanes->count % world == 0 &&
                          (lanes->count / world) % (options.batch_size / lanes->run) == 0;
    if (is_whole) return;
    warn({given,
          ": each rank will read the others' chunks too. For it to read only its own, run must divide batch_size, ",
          "and lanes * run must be a multiple of world * batch_size. Set lanes to ", world, " and run to ",
          options.batch_size, "."});
}

} // namespace tensorloader::detail
