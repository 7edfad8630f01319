// The whole CUDA suite as one unit, which takes the least processor time. scripts/gpu-check builds the parts side by
// side. nvcc builds this for a GPU and for the PTX interpreter, and the host compiler builds it for the stand-in.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "suite/batches_test.cu"
#include "suite/bytes_test.cu"
#include "suite/datasets_test.cu"
#include "suite/kernel_test.cu"
#include "suite/net_test.cu"
#include "suite/sequences_test.cu"
#include "suite/streams_test.cu"
#include "suite/tmva_test.cu"
#include "suite/trainer_test.cu"
#include "suite/vision_test.cu"
// NOLINTEND(bugprone-suspicious-include)
