// Calls to the HDF5 library: its lock, its errors and its handles.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/system/per_process.hpp>

#include <hdf5.h>

#include <concepts>
#include <cstdio>
#include <mutex>
#include <string>

namespace tensorloader::detail::hdf5 {

/// Every call to the library is made while one of these lives. Not every build of it may be called from two threads,
/// and each prints its errors unless it is told not to.
class Calls {
public:
    Calls() : lock_(mutex()) {
        H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
        H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    }
    Calls(const Calls&) = delete;
    Calls& operator=(const Calls&) = delete;
    ~Calls() {
        H5Eclear2(H5E_DEFAULT);
        H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_);
    }

private:
    static std::recursive_mutex& mutex() {
        static auto* const shared = new PerProcess<std::recursive_mutex>; // A dataset that is a static may outlive it.
        return shared->get();
    }

    std::lock_guard<std::recursive_mutex> lock_;
    H5E_auto2_t printer_ = nullptr;
    void* printer_data_ = nullptr;
};

/// Throws the innermost of the library's messages, which is the cause. The caller is left to name the file.
[[noreturn]] TENSORLOADER_COLD inline void fail_in_library() {
    constexpr std::size_t longest = 300;
    char cause[longest] = "it gives no cause";
    const auto take_first = [](unsigned place, const H5E_error2_t* error, void* to) -> herr_t {
        if (place == 0 && error->desc != nullptr) std::snprintf(static_cast<char*>(to), longest, "%s", error->desc);
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_first, cause);
    fail({"HDF5 cannot read it: ", static_cast<const char*>(cause), "."});
}

/// The library says that a call failed by a negative result.
template <std::signed_integral T> T checked(T result) {
    if (result < 0) fail_in_library();
    return result;
}

/// Returns a negative number if it fails.
inline hid_t open_for_reading(const std::string& path) {
    constexpr unsigned read_only = 0; // The library's macro for this is no constant, but a call with a comma operator.
    return H5Fopen(path.c_str(), read_only, H5P_DEFAULT);
}

/// Owns a file, an array, a type or anything else that the library has opened.
class Handle {
public:
    explicit Handle(hid_t opened) : id_(checked(opened)) {}
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() {
        const Calls calls;
        H5Idec_ref(id_);
    }

    operator hid_t() const { return id_; }

private:
    hid_t id_;
};

} // namespace tensorloader::detail::hdf5
