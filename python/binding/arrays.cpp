// It uses NumPy's own interface, which makes an array several times as fast as nanobind's way through a buffer does.
#include "arrays.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

namespace tensorloader::python {

void import_numpy() {
    if (PyArray_ImportNumPyAPI() != 0) throw nb::python_error();
}

nb::object array_of(const FieldView& view, nb::capsule owner) {
    // These are in the order of DType.
    constexpr int types[] = {NPY_UINT8,  NPY_INT8,  NPY_UINT16,  NPY_INT16,  NPY_UINT32,  NPY_INT32,
                             NPY_UINT64, NPY_INT64, NPY_FLOAT16, NPY_UINT16, NPY_FLOAT32, NPY_FLOAT64};
    npy_intp extents[Shape::max_rank] = {};
    std::copy(view.shape.begin(), view.shape.end(), extents);
    const int type = types[static_cast<int>(view.dtype)];
    nb::object array = nb::steal(PyArray_SimpleNewFromData(view.shape.rank(), extents, type, view.data));
    if (!array.is_valid()) throw nb::python_error();
    if (PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(array.ptr()), owner.release().ptr()) != 0)
        throw nb::python_error();
    return array;
}

} // namespace tensorloader::python
