// The program mnist: it trains a small net on MNIST, or on any set in its format, in one process. For the same idea in
// one short file, read ../mnist.cpp first.
//
//   command_line.cpp  parses the flags of flags.hpp, and chooses the architecture
//   run.hpp           opens the data, makes the loaders and one of the nets of nets.hpp, trains and tests
//   training.hpp      is the training loop, with its checkpoints
//   ranks.hpp         is what the training asks of its processes; main_mpi.cpp answers for many
#include "command_line.hpp"
#include "ranks.hpp"

#include <cstdio>
#include <exception>

int main(int argc, char** argv) try {
    const Ranks one_process;
    return mnist_main(argc, argv, one_process);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
