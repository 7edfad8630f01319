// Batches on a GPU. Without the CUDA toolkit at build time, the package refuses `device="cuda"` before it gets here.
#pragma once

#include "common.hpp"

#include <tensorloader/loader/shared_field.hpp>

namespace tensorloader::python {

/// The loader works on the legacy default stream, which DLPack takes a consumer to be on unless it names another.
std::unique_ptr<detail::Backend> make_cuda_backend(const detail::SharedPipeline& pipeline, int device,
                                                   Residency residency);

} // namespace tensorloader::python
