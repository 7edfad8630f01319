// The compiled mode's Cpu and Reference backends.
#include <tensorloader/arch/cpu/cpu.ipp>
#include <tensorloader/arch/reference/reference.ipp>
