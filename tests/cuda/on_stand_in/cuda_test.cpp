// Has the host compiler take the CUDA source.
#include "cuda/cuda_test.cu" // NOLINT(bugprone-suspicious-include)
