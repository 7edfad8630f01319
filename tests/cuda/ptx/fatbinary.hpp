// Finds the PTX in a fatbinary, the archive of device code that nvcc puts into each object file.
#pragma once

#include <string_view>

namespace ptx {

/// `wrapper` is what nvcc's code hands to __cudaRegisterFatBinary. The first PTX is taken if there are several.
std::string_view find_ptx(const void* wrapper);

} // namespace ptx
