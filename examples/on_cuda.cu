// The Cuda side of the programs mnist, mnist_mpi and onnx_mnist. Only this file needs nvcc, and it does not need Eigen.
#include "mnist_full/run.hpp"
#include "onnx_mnist.hpp"

#include <tensorloader/nn.cuh>

void run_mnist_on_cuda(const MnistFlags& flags, const Ranks& ranks) { run_mnist(flags, ranks, tl::Cuda{}); }

bool run_onnx_mnist_on_cuda(const OnnxMnistFlags& flags, const nn::Graph& graph) {
    return run_onnx_mnist<tl::Cuda>(flags, graph);
}
