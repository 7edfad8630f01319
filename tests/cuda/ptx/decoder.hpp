// Turns a kernel's PTX into instructions, once, so that running it needs no text and no look-up by name.
#pragma once

#include "module.hpp"

namespace ptx {

/// The result has no `name` yet. Each device function is copied in where it is called, so recursion is a fault.
Kernel decode_kernel(const Module& module, std::string_view mangled_name);

} // namespace ptx
