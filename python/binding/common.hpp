// nanobind with the conversions that every part of the module uses, and the list of those parts.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <tensorloader/tensorloader.hpp>

#include <string>
#include <vector>

/// nanobind's own conversion refuses text that is not UTF-8, as a file's name or a CSV file's word may be. This one
/// keeps such bytes, in the way that `os.fsdecode` does.
template <> struct nanobind::detail::type_caster<std::string> {
    NB_TYPE_CASTER(std::string, const_name("str"))

    bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
        const object encoded = steal(PyUnicode_AsEncodedString(source.ptr(), "utf-8", "surrogateescape"));
        if (!encoded.is_valid()) {
            PyErr_Clear();
            return false;
        }
        value.assign(PyBytes_AsString(encoded.ptr()), PyBytes_Size(encoded.ptr()));
        return true;
    }

    static handle from_cpp(const std::string& text, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
        return PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape");
    }
};

namespace tensorloader::python {

namespace nb = nanobind;

using Path = std::filesystem::path;
using Paths = std::vector<Path>;

/// A NumPy array of one axis, which is copied only if it is not contiguous or has another type.
template <class T> using Vector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class T> std::vector<T> copy_of(const Vector<T>& values) {
    return {values.data(), values.data() + values.size()};
}

void bind_errors(nb::module_& module);
void bind_types(nb::module_& module);
void bind_datasets(nb::module_& module);
void bind_rows(nb::module_& module);
void bind_readers(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_steps(nb::module_& module);
void bind_samplers(nb::module_& module);
void bind_loader(nb::module_& module);
void bind_cuda(nb::module_& module);

} // namespace tensorloader::python
