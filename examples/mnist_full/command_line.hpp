// The entry point that the programs mnist and mnist_mpi share.
#pragma once

#include "ranks.hpp"

/// Parses the flags and trains. It returns the exit status, or throws.
int mnist_main(int argc, char** argv, const Ranks& ranks);
