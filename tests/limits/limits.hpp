// Runs code on a machine that is short of memory, threads or descriptors.
#pragma once

#include "support/check.hpp"

#include <functional>

/// Calls `function` over and over: first freely, then with each of its allocations of 1 KiB or more failing in turn,
/// then with each number of threads that it can start, and then with from none to four free descriptors. Each call must
/// throw a tl::Error or return what the first returned, such as a dataset's size. Returns how many threw.
///
/// Make large arguments beforehand, because their allocations fail too.
int errors_under_limits(const std::function<Index()>& function);
