// Takes the place of on_cuda.cu in a build without nvcc.
#include <tensorloader/core/error.hpp>

class Ranks;
struct MnistFlags;
struct OnnxMnistFlags;
namespace tensorloader::nn {
class Graph;
}

static const char* const built_without_cuda =
    "--backend cuda: this program was built without CUDA. Build it again with nvcc on the PATH.";

void run_mnist_on_cuda(const MnistFlags& /*flags*/, const Ranks& /*ranks*/) {
    throw tensorloader::Error(built_without_cuda);
}

bool run_onnx_mnist_on_cuda(const OnnxMnistFlags& /*flags*/, const tensorloader::nn::Graph& /*graph*/) {
    throw tensorloader::Error(built_without_cuda);
}
