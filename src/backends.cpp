// The compiled mode's Cpu and Reference backends.
#include <tensorloader/arch/cpu/cpu.hpp>
#include <tensorloader/arch/reference/reference.hpp>
