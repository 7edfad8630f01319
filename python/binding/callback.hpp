// Calls from the library into Python, and the exceptions that come out of them.
#pragma once

#include "common.hpp"
#include "gil.hpp"

#include <stdexcept>

namespace tensorloader::python {

/// Carries a Python exception through the library, and from one thread to another.
class PythonError : public std::runtime_error {
public:
    explicit PythonError(PyObject* raised)
        : std::runtime_error(detail::join({"Python raised ", Py_TYPE(raised)->tp_name})), exception(share(raised)) {}

    SharedObject exception;
};

/// Takes the exception that Python has just raised, and throws it as a PythonError.
[[noreturn]] void throw_raised();

/// The caller holds the GIL.
template <class... Arguments> nb::object call(PyObject* function, Arguments&&... arguments) {
    const nb::tuple packed = nb::make_tuple(std::forward<Arguments>(arguments)...);
    PyObject* result = call_object(function, packed.ptr());
    if (result == nullptr) throw_raised();
    return nb::steal(result);
}

/// A user's function, which the package's Python objects keep alive. Python's collector cannot look into the library,
/// so with a strong reference here, an object whose method feeds its own loader would never be freed.
class WeakFunction {
public:
    explicit WeakFunction(nb::handle function) : reference_(share(nb::weakref(function).ptr())) {}

    /// The caller holds the GIL.
    nb::object get() const {
        nb::object function = call(reference_.get());
        if (function.is_none()) detail::fail({"the loader is being destroyed."});
        return function;
    }

private:
    SharedObject reference_;
};

} // namespace tensorloader::python
