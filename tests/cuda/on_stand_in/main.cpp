// Has the host compiler take the CUDA source.
#include "cuda/main.cu" // NOLINT(bugprone-suspicious-include)
