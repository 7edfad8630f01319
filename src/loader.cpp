// The compiled mode's loaders, and the folding of their steps.
#include <tensorloader/loader/engine.ipp>
#include <tensorloader/loader/push_stream.ipp>
#include <tensorloader/transform/fold.ipp>
