// All of tmva.hpp, and TCuda. Needs nvcc.
#pragma once

#include <tensorloader/tmva.hpp>
#include <tensorloader/tmva/cuda.cuh>
