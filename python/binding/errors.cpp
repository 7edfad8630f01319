// Errors, warnings and reports of progress, on their way between the library and Python.
#include "callback.hpp"
#include "waiting.hpp"

namespace tensorloader::python {
namespace {

// These are functions of the package's _errors.py. They are kept until the process ends.
PyObject* exception_for = nullptr;
PyObject* give_warning = nullptr;

/// Returns the Python exception that is at the root of `error`, or null.
SharedObject python_cause(const std::exception& error) {
    if (const auto* own = dynamic_cast<const PythonError*>(&error)) return own->exception;
    try {
        std::rethrow_if_nested(error);
    } catch (const std::exception& inner) {
        return python_cause(inner);
    } catch (...) {
        return nullptr;
    }
    return nullptr;
}

void raise_in_python(PyObject* exception) { PyErr_SetObject(PyExceptionInstance_Class(exception), exception); }

/// nanobind translates whatever this does not catch.
void translate(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const PythonError& error) {
        raise_in_python(error.exception.get());
    } catch (const Error& error) {
        const SharedObject cause = python_cause(error);
        const nb::handle cause_or_none = cause ? cause.get() : Py_None;
        const nb::tuple arguments = nb::make_tuple(std::string(error.what()), cause_or_none);
        const nb::object exception = nb::steal(call_object(exception_for, arguments.ptr()));
        if (exception.is_valid()) raise_in_python(exception.ptr());
    }
}

void handle_warning(std::string_view warning) {
    if (keep_warning_for_caller(warning)) return;
    const WithGil gil;
    call(give_warning, std::string(warning));
}

/// It is always set, because a pass that Ctrl-C has left behind then ends at its next report.
void report_progress_to(const SharedObject& handler) {
    set_progress_handler([handler](const PassProgress& progress) {
        give_up_if_unwanted();
        if (!handler) return;
        const WithGil gil;
        call(handler.get(), std::string(progress.task), std::string(progress.unit), progress.done, progress.total);
    });
}

} // namespace

void throw_raised() {
    const nb::python_error raised;
    const nb::handle exception = raised.value();
    const std::exception_ptr error = std::make_exception_ptr(PythonError(exception.ptr()));
    if (!raised.matches(PyExc_Exception)) SignalWatch::hurry(error);
    std::rethrow_exception(error);
}

void bind_errors(nb::module_& module) {
    module.def("report_through", [](nb::callable for_errors, nb::callable for_warnings) {
        exception_for = for_errors.release().ptr();
        give_warning = for_warnings.release().ptr();
        nb::register_exception_translator(translate);
        set_warning_handler(handle_warning);
    });
    report_progress_to(nullptr);
    module.def("report_progress_to", [](const nb::callable& handler) { report_progress_to(share(handler.ptr())); });
    module.def("report_no_progress", [] { report_progress_to(nullptr); });
}

} // namespace tensorloader::python
