#include "cuda.hpp"
#include "arrays.hpp"

#ifdef WITH_CUDA_COMPILED
#include <tensorloader/cuda.hpp>
#endif

#include <climits>

namespace tensorloader::python {

#ifdef WITH_CUDA_COMPILED

namespace {

/// Has the consumer's stream wait for the batch, and the slot's next batch wait for the consumer's work.
void use_field_on(const detail::SharedField& field, std::uintptr_t stream) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): DLPack passes a stream as a number.
    detail::ArchTraits<Cuda>::use_on(field.lease.buffers(), reinterpret_cast<cudaStream_t>(stream));
}

nb::dlpack::dtype dlpack_type(DType type) {
    using Code = nb::dlpack::dtype_code;
    Code code = detail::facts(type).is_signed ? Code::Int : Code::UInt;
    if (detail::is_float(type)) code = type == DType::bf16 ? Code::Bfloat : Code::Float;
    return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(CHAR_BIT * size_of(type)), 1};
}

/// Returns an object that speaks DLPack, and holds the slot.
nb::object export_field(const detail::SharedField& field) {
    const std::vector<std::size_t> extents(field.shape.begin(), field.shape.end());
    const nb::capsule owner = capsule_of(std::make_unique<detail::Lease>(field.lease.second_lease()));
    return nb::ndarray<nb::array_api>(field.data, extents.size(), extents.data(), owner, nullptr,
                                      dlpack_type(field.dtype), nb::device::cuda::value, field.device)
        .cast();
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
