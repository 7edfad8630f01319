// The check of a shape that a file's header states.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/shape.hpp>

namespace tensorloader::detail {

/// `shape` has the samples as its first axis. After this check, the array's bytes fit an Index.
inline void check_promised_shape(DType dtype, const Shape& shape) {
    // The product is a double, so that it cannot overflow.
    double bytes = static_cast<double>(size_of(dtype));
    for (const Index extent : shape) bytes *= static_cast<double>(extent);
    if (bytes > static_cast<double>(max_size))
        fail({"the header promises the shape ", to_string(shape), ", more than any file can hold."});
    if (bytes == 0 && shape[0] != 0)
        fail({"the header promises the shape ", to_string(shape), ", whose samples are empty."});
}

} // namespace tensorloader::detail
