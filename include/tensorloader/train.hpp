// The Trainer, with the net as its built-in framework. Needs Eigen and protozero.
#pragma once

#include <tensorloader/nn.hpp>
#include <tensorloader/onnx.hpp>
#include <tensorloader/tensorloader.hpp>
#include <tensorloader/train/net_framework.hpp>
#include <tensorloader/train/trainer.hpp>
