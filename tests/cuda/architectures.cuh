// The ways to use Cuda that the contract suite runs on.
#pragma once

#include "support/loading.hpp"

#include <tensorloader/cuda.cuh>

namespace gpu = tl::detail::cuda;

/// Streams every dataset, for a caller with a stream of its own.
struct Streaming {};

template <> struct tl::detail::ArchTraits<Streaming> : ArchTraits<Cuda> {
    static std::unique_ptr<Backend> make_backend(const Streaming& /*arch*/, const SharedPipeline& pipeline) {
        static cudaStream_t stream = cuda::make_stream().release(); // Kept to the end of the program.
        return ArchTraits<Cuda>::make_backend({.stream = stream, .residency = Residency::host}, pipeline);
    }
};

// As it comes, Cuda keeps what it can resident, and its caller is on stream 0.
using tl::Cuda;
TYPE_TO_STRING(Cuda);
TYPE_TO_STRING(Streaming);

#define ARCHITECTURES Cuda, Streaming
#define OPTIMISED_ARCHITECTURES Cuda, Streaming
#define RANDOM_ROUNDS 500
#define NET_ARCHITECTURES Cuda
#define FAST_NET_ARCHITECTURE Cuda
#define TMVA_ARCHITECTURES tl::tmva::TCuda<float>, tl::tmva::TCuda<double>

// It comes last, because it has defaults for those macros.
#include "support/architectures.hpp"
