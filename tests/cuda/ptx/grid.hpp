// Runs the threads of a launch: one block after another, and within a block one thread after another, each as far as
// its next barrier.
#pragma once

#include "thread.hpp"

#include <vector_types.h>

namespace ptx {

struct Launch {
    dim3 grid;
    dim3 block;
    std::vector<std::byte> read_only; ///< The kernel's storage of that name, with the parameters filled in.
};

/// The caller keeps `threads` between the launches of one kernel, since their registers take long to set up.
void run_grid(const Kernel& kernel, const Launch& launch, std::vector<Thread>& threads);

} // namespace ptx
