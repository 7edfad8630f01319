// The compiled mode's Cpu and Reference backends, and the dataset that shares Cpu's kernels.
#include <tensorloader/arch/cpu/cpu.ipp>
#include <tensorloader/arch/reference/reference.ipp>
#include <tensorloader/prepare/transformed.ipp>
