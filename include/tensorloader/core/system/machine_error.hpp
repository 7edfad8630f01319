// Failures that say nothing about the data: the machine ran out of descriptors or memory, or a disk failed.
#pragma once

#include <tensorloader/core/error.hpp>

#include <cerrno>

namespace tensorloader::detail {

/// Code that goes on after a bad file must let this one through, or its result would depend on the machine's state.
class MachineError : public Error {
public:
    using Error::Error;
};

[[noreturn]] TENSORLOADER_COLD inline void fail_in_machine(std::initializer_list<Piece> pieces) {
    throw MachineError(printable(join(pieces)));
}

/// Whether a value of errno is a failure that the path, or the file that it names, does not explain.
inline bool is_machine_trouble(int code) {
    for (const int of_the_file : {0, ENOENT, ENOTDIR, ELOOP, ENAMETOOLONG, EACCES, EPERM, ENXIO})
        if (code == of_the_file) return false;
    return true;
}

/// For a search that passes over what is not there. `error` is what asking about `path` gave.
inline void refuse_machine_trouble(const std::error_code& error, const char* path) {
    if (is_machine_trouble(error.value())) fail_in_machine({path, ": it cannot be examined: ", error.message(), "."});
}

} // namespace tensorloader::detail
