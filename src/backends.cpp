// The compiled mode's Cpu and Reference backends, the dataset that shares Cpu's kernels, and the loops of the vision
// steps.
#include <tensorloader/arch/cpu/cpu.ipp>
#include <tensorloader/arch/reference/reference.ipp>
#include <tensorloader/loader/mixing.ipp>
#include <tensorloader/prepare/transformed.ipp>
#include <tensorloader/transform/pixels/canvas.ipp>
#include <tensorloader/transform/pixels/lines.ipp>
#include <tensorloader/transform/pixels/warp.ipp>
