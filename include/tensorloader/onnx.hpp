// The net's graph to and from ONNX files. Needs protozero; to run a graph, include nn.hpp or nn.cuh too.
#pragma once

#include <tensorloader/onnx/load.hpp>
#include <tensorloader/onnx/save.hpp>
