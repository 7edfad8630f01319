// The contract of datasets and pushed samples, on Cuda.
#include "cuda/architectures.cuh"

// NOLINTBEGIN(bugprone-suspicious-include)
#include "contract/dataset_test.cpp"
#include "contract/derived_test.cpp"
#include "contract/push_test.cpp"
// NOLINTEND(bugprone-suspicious-include)
