// A static library that nvcc builds and that the host compiler's code calls.
#pragma once

/// Queues two kernels, which add 1 to each value and then double it.
void increment_and_double(int* values, unsigned count);
