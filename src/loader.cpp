// The compiled mode's loaders, the folding of their steps, and warnings.
#include <tensorloader/core/warning.ipp>
#include <tensorloader/loader/engine.ipp>
#include <tensorloader/loader/push_stream.ipp>
#include <tensorloader/transform/fold.ipp>
