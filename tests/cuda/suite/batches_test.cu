// The contract of batches and epochs, on Cuda.
#include "cuda/architectures.cuh"

// NOLINTBEGIN(bugprone-suspicious-include)
#include "contract/bad_samples_test.cpp"
#include "contract/batch_test.cpp"
#include "contract/epoch_test.cpp"
// NOLINTEND(bugprone-suspicious-include)
