// The compiled mode's loaders, the folding of their steps, the functions that make a pass with one, and what they
// report.
#include <tensorloader/core/progress.ipp>
#include <tensorloader/core/warning.ipp>
#include <tensorloader/loader/engine.ipp>
#include <tensorloader/loader/length_pass.ipp>
#include <tensorloader/loader/push_stream.ipp>
#include <tensorloader/loader/state.ipp>
#include <tensorloader/prepare/filter_rows.ipp>
#include <tensorloader/prepare/kfold.ipp>
#include <tensorloader/prepare/pack_sequences.ipp>
#include <tensorloader/prepare/split_by.ipp>
#include <tensorloader/prepare/without_bad_samples.ipp>
#include <tensorloader/transform/fold.ipp>
#include <tensorloader/transform/stage_builder.ipp>
