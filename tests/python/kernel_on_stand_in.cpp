// Has the host compiler take the loader's kernel, for the copy of the module that runs on the stand-in.
#include "cuda/shim.hpp"

#include "../../src/cuda.cu" // NOLINT(bugprone-suspicious-include)
