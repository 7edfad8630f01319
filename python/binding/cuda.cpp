#include "cuda.hpp"
#include "arrays.hpp"

#ifdef WITH_CUDA_COMPILED
#include <tensorloader/cuda.hpp>
#endif

namespace tensorloader::python {

#ifdef WITH_CUDA_COMPILED

namespace {

/// Has the consumer's stream wait for the batch, and the slot's next batch wait for the consumer's work.
void use_field_on(const detail::SharedField& field, std::uintptr_t stream) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): DLPack passes a stream as a number.
    detail::ArchTraits<Cuda>::use_on(field.lease.buffers(), reinterpret_cast<cudaStream_t>(stream));
}

nb::object export_field(const detail::SharedField& field) {
    return array_of(field, capsule_of(std::make_unique<detail::Lease>(field.lease.second_lease())));
}

} // namespace

std::unique_ptr<detail::Backend> make_cuda_backend(const detail::SharedPipeline& pipeline, int device,
                                                   Residency residency) {
    return detail::ArchTraits<Cuda>::make_backend({cudaStreamLegacy, device, residency}, pipeline);
}

void bind_cuda(nb::module_& module) {
    nb::class_<detail::SharedField>(module, "DeviceField")
        .def("device", [](const detail::SharedField& field) { return field.device; })
        .def("bytes", [](const detail::SharedField& field) { return field.shape.elements() * size_of(field.dtype); })
        .def("use_on", use_field_on)
        .def("export", export_field);
    module.def("current_gpu", [] { return detail::ArchTraits<Cuda>::choose_device({}); });
}

#else

std::unique_ptr<detail::Backend> make_cuda_backend(const detail::SharedPipeline& /*pipeline*/, int /*device*/,
                                                   Residency /*residency*/) {
    detail::fail({"this package was built without CUDA."});
}

void bind_cuda(nb::module_& /*module*/) {}

#endif

} // namespace tensorloader::python
