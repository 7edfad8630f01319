#include "gil.hpp"

#include <tensorloader/core/error.hpp>

#include <pthread.h>

#include <atomic>
#include <concepts>
#include <exception>
#include <thread>

namespace tensorloader::python {
namespace {

constexpr std::chrono::seconds patience{2};

std::atomic<bool> is_exiting{false};
std::thread::id exiting_thread; // These two are set before `is_exiting`.
Deadline exit_deadline;
std::atomic<int> threads_in_python{0}; // It counts each WithGil, from before it asks for the GIL.

/// `function` calls only Python's C functions, which throw nothing. So if it does not return, Python is ending this
/// thread. This must not be inlined into a destructor, where the compiler may terminate without running the guard.
template <std::invocable Function> __attribute__((noinline)) void sleeping_if_ended(Function function) {
    struct Guard {
        bool has_returned = false;
        int exceptions = std::uncaught_exceptions();
        ~Guard() {
            // A C++ exception that another module has let out through Python has left the interpreter broken.
            if (std::uncaught_exceptions() > exceptions) std::terminate();
            while (!has_returned) std::this_thread::sleep_for(std::chrono::hours(1));
        }
    } guard;
    function();
    guard.has_returned = true;
}

/// Runs `function` with the GIL, or not at all if the interpreter is exiting, which frees everything anyway.
template <std::invocable Function> void clean_up_with_gil(Function function) noexcept {
    try {
        const WithGil gil;
        sleeping_if_ended(function);
    } catch (const Error&) {
        return;
    }
}

/// Python forgets a thread of ours whenever that releases the GIL, and with it the user's `threading.local` values.
/// This holds one further count on the thread's state until the thread ends.
struct LastingThreadState {
    LastingThreadState() { PyGILState_Ensure(); }
    ~LastingThreadState() {
        clean_up_with_gil([] { PyGILState_Release(PyGILState_LOCKED); });
    }
};

// A forked child has none of the threads that were counted.
[[maybe_unused]] const int forgets_threads = pthread_atfork(nullptr, nullptr, [] { threads_in_python = 0; });

} // namespace

WithoutGil::WithoutGil() : state_(PyEval_SaveThread()) {}

WithoutGil::~WithoutGil() {
    sleeping_if_ended([this] { PyEval_RestoreThread(state_); });
}

WithGil::WithGil() {
    ++threads_in_python;
    if (is_exiting_elsewhere()) {
        --threads_in_python;
        detail::fail({"the interpreter is exiting, so only its main thread can call Python. Use workers=0 there."});
    }
    const bool is_new_to_python = PyGILState_GetThisThreadState() == nullptr;
    sleeping_if_ended([this] { state_ = PyGILState_Ensure(); });
    if (is_new_to_python) {
        thread_local const LastingThreadState lasting;
    }
}

WithGil::~WithGil() {
    sleeping_if_ended([this] { PyGILState_Release(state_); });
    --threads_in_python;
}

SharedObject share(PyObject* object) {
    const auto drop = [](PyObject* held) { clean_up_with_gil([held] { Py_DECREF(held); }); };
    return {Py_NewRef(object), drop};
}

PyObject* call_object(PyObject* function, PyObject* arguments) {
    PyObject* result = nullptr;
    sleeping_if_ended([&] { result = PyObject_CallObject(function, arguments); });
    return result;
}

bool signal_handler_raised() { return PyErr_CheckSignals() != 0; }

void begin_exit() {
    exiting_thread = std::this_thread::get_id();
    exit_deadline = end_of_patience();
    is_exiting = true;
}

bool is_exiting_elsewhere() { return is_exiting && exiting_thread != std::this_thread::get_id(); }

void wait_for_other_threads() {
    const WithoutGil released;
    while (threads_in_python > 0 && std::chrono::steady_clock::now() < end_of_patience())
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

Deadline end_of_patience() { return is_exiting ? exit_deadline : std::chrono::steady_clock::now() + patience; }

} // namespace tensorloader::python
