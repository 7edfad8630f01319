// What the training asks of the processes that train together, each of which is a rank.
#pragma once

#include <tensorloader/tensorloader.hpp>

#include <span>
#include <string>

namespace tl = tensorloader;

/// This class answers for a single process, which has nothing to exchange. main_mpi.cpp overrides it for many.
class Ranks {
public:
    virtual ~Ranks() = default;

    virtual tl::Shard shard() const { return {}; }

    /// Returns the options with which this rank loads only its own shard of the data.
    virtual tl::LoaderOptions sharded(const tl::AnyDataset& /*data*/, const tl::LoaderOptions& options) const {
        return options;
    }

    /// Throws unless every rank gives the same value.
    virtual void require_same(const std::string& /*what*/, const std::string& /*value*/) const {}

    /// Replaces each value with its sum over the ranks.
    virtual void sum(std::span<double> /*values*/) const {}

    /// Replaces means over this rank's rows with the means over the rows of all ranks.
    virtual void average(std::span<float> /*means*/, tl::Index /*rows*/) const {}

    /// Only the first rank prints and writes files.
    bool is_first() const { return shard().rank == 0; }

    bool is_alone() const { return shard().world == 1; }
};
