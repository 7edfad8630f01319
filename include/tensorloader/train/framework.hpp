// What a Trainer asks of the code that does the training, and the registry that finds it by name.
#pragma once

#include <tensorloader/loader/batch.hpp>
#include <tensorloader/train/options.hpp>

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

namespace tensorloader {

enum class Phase { training, validation };

/// It is made in the Trainer's constructor. Every call then comes from the trainer's one thread, and an exception ends
/// the training.
template <Architecture Arch = Cpu> class Framework {
public:
    virtual ~Framework() = default;

    /// A phase begins. `epoch` counts from 0.
    virtual void start(Phase phase, Index epoch) = 0;
    /// A batch of that phase, never empty or padded.
    virtual void take(const Batch<Arch>& batch) = 0;
    /// Over the batches since `start`. It is called at the end of a phase, also of one that is cut short.
    virtual nn::Metrics status() = 0;
    /// No more batches come. It is called once, perhaps in the middle of a phase or before any.
    virtual void stop() {}
    /// Called after `stop`, if there is a path to save to.
    virtual void save(const std::filesystem::path& path) = 0;
};

template <Architecture Arch = Cpu> class FrameworkRegistry {
public:
    /// `schema` is that of the batches, after the transforms.
    using Create = std::function<std::unique_ptr<Framework<Arch>>(const Schema& schema, const TrainerOptions& options,
                                                                  const Arch& arch)>;

    void add(const std::string& name, Create create) {
        if (!create || !known_.emplace(name, std::move(create)).second)
            detail::fail({"the framework \"", name, "\" has no function to create it, or is registered already."});
    }

    std::unique_ptr<Framework<Arch>> create(const Schema& schema, const TrainerOptions& options,
                                            const Arch& arch) const {
        const auto found = known_.find(options.framework);
        if (found == known_.end()) {
            std::string names;
            for (const auto& entry : known_) names += detail::join({names.empty() ? "\"" : ", \"", entry.first, "\""});
            detail::fail({"there is no framework \"", options.framework, "\". The registry has ",
                          names.empty() ? "none" : names, "."});
        }
        std::unique_ptr<Framework<Arch>> framework = found->second(schema, options, arch);
        if (!framework)
            detail::fail({"the function that creates the framework \"", options.framework, "\" returned null."});
        return framework;
    }

private:
    std::map<std::string, Create> known_;
};

} // namespace tensorloader
