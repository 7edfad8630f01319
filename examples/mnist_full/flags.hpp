// The flags of mnist and mnist_mpi, with their defaults. command_line.cpp describes each.
#pragma once

#include <tensorloader/tensorloader.hpp>

#include <cstdint>
#include <sstream>
#include <string>

struct MnistFlags {
    std::string data = "/usr/share/datasets/fashion-mnist";
    int epochs = 5;
    tensorloader::Index batch_size = 100;
    std::uint64_t seed = 1;
    std::string backend = "cpu";
    std::string model = "mlp";
    bool augment = false;
    bool trace = false;
    double learning_rate = 0.003;
    std::string save;
    std::string plot;
    std::string checkpoint;

    /// The flags that a resumed run must have in common with the first. The loader checks the seed and the data's size
    /// itself.
    std::string same_when_resumed() const { return "--model " + model + (augment ? " --augment" : ""); }

    /// The flags that all ranks must have in common, beyond those that their loaders compare.
    std::string same_on_all_ranks() const {
        std::ostringstream text;
        text << same_when_resumed() << " --epochs " << epochs << " --learning-rate " << learning_rate;
        if (trace) text << " --trace";
        return text.str();
    }
};
