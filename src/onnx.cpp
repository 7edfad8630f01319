// The compiled mode's part of the component onnx.
#include <tensorloader/onnx.hpp>
