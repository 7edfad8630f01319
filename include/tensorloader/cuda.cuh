// The loader with the Cuda architecture. Compile with nvcc.
#pragma once

#include <tensorloader/arch/cuda/cuda.cuh>
#include <tensorloader/tensorloader.hpp>
