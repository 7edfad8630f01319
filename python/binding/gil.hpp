// Taking and releasing Python's lock, the GIL, in ways that stay safe while the interpreter exits.
//
// Once the interpreter is shutting down, Python before 3.14 ends any other thread that asks for the GIL by unwinding
// its stack, which aborts the process if that passes through a destructor or a `catch (...)`. So each call into Python
// that may ask for the GIL goes through this file, which puts such a thread to sleep for good instead.
#pragma once

#include <Python.h>

#include <chrono>
#include <memory>

namespace tensorloader::python {

using Deadline = std::chrono::steady_clock::time_point;

/// Releases the GIL, which this thread holds, for as long as it lives.
class WithoutGil {
public:
    WithoutGil();
    WithoutGil(const WithoutGil&) = delete;
    WithoutGil& operator=(const WithoutGil&) = delete;
    ~WithoutGil();

private:
    PyThreadState* state_;
};

/// Holds the GIL for as long as it lives, on any thread. It throws if the interpreter is exiting on another thread.
class WithGil {
public:
    WithGil();
    WithGil(const WithGil&) = delete;
    WithGil& operator=(const WithGil&) = delete;
    ~WithGil();

private:
    PyGILState_STATE state_;
};

/// A reference that any thread may copy and drop, with or without the GIL.
using SharedObject = std::shared_ptr<PyObject>;

/// The caller holds the GIL.
SharedObject share(PyObject* object);

/// Calls a Python function with a tuple of arguments. It returns a new reference, or null if the function raised.
PyObject* call_object(PyObject* function, PyObject* arguments);

/// Runs Python's signal handlers if this is the main thread, and returns whether one of them raised.
bool signal_handler_raised();

/// From now on, no other thread begins a call into Python.
void begin_exit();
bool is_exiting_elsewhere();
/// Waits for the calls into Python that other threads have begun, but not beyond `end_of_patience`.
void wait_for_other_threads();

/// When to stop waiting for a thread that may be stuck. All waits during the exit share one such time.
Deadline end_of_patience();

} // namespace tensorloader::python
