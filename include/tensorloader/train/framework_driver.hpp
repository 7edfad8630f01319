// A Framework of any architecture, for code that is not a template.
#pragma once

#include <tensorloader/loader/batch.hpp>
#include <tensorloader/train/framework.hpp>

#include <filesystem>
#include <memory>
#include <utility>

namespace tensorloader::detail {

/// Where a batch lies in the training.
struct BatchPlace {
    Phase phase;
    Index epoch;
    bool starts_phase;
};

class FrameworkDriver {
public:
    virtual ~FrameworkDriver() = default;

    virtual void take(Lease lease, const BatchPlace& place) = 0;
    virtual nn::Metrics status() = 0;
    virtual void stop() = 0;
    virtual void save(const std::filesystem::path& path) = 0;
};

template <Architecture Arch> class FrameworkDriverFor final : public FrameworkDriver {
public:
    explicit FrameworkDriverFor(std::unique_ptr<Framework<Arch>> framework) : framework_(std::move(framework)) {}

    void take(Lease lease, const BatchPlace& place) override {
        const Batch<Arch> batch(std::move(lease));
        if (place.starts_phase) framework_->start(place.phase, place.epoch);
        framework_->take(batch);
    }

    nn::Metrics status() override { return framework_->status(); }
    void stop() override { framework_->stop(); }
    void save(const std::filesystem::path& path) override { framework_->save(path); }

private:
    const std::unique_ptr<Framework<Arch>> framework_;
};

} // namespace tensorloader::detail
