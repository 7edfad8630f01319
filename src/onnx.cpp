// The compiled mode's part of the component onnx.
#include <tensorloader/onnx/load.ipp>
#include <tensorloader/onnx/save.ipp>
