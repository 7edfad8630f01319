// Has the host compiler take the CUDA pipeline.
#include "cuda/main.cu" // NOLINT(bugprone-suspicious-include)
