// Cuda gives the bytes of Reference.
#include "cuda/architectures.cuh"

// NOLINTBEGIN(bugprone-suspicious-include)
#include "contract/bytes_test.cpp"
#include "contract/stages_test.cpp"
// NOLINTEND(bugprone-suspicious-include)
