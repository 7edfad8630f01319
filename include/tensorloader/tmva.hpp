// A drop-in for ROOT's TMVA::DNN::TTensorDataLoader, with TReference and TCpu. It needs only the standard library.
#pragma once

#include <tensorloader/tmva/architectures.hpp>
#include <tensorloader/tmva/as_dataset.hpp>
#include <tensorloader/tmva/event.hpp>
#include <tensorloader/tmva/matrix.hpp>
#include <tensorloader/tmva/tensor_data_loader.hpp>
