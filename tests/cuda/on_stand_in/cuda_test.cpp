// Has the host compiler take the CUDA pipeline.
#include "cuda/cuda_test.cu" // NOLINT(bugprone-suspicious-include)
