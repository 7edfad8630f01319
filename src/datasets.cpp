// The compiled mode's datasets from other datasets, and its samplers.
#include <tensorloader/dataset/concat.ipp>
#include <tensorloader/dataset/rename.ipp>
#include <tensorloader/dataset/select.ipp>
#include <tensorloader/dataset/subset.ipp>
#include <tensorloader/dataset/whole_rows.ipp>
#include <tensorloader/dataset/windows.ipp>
#include <tensorloader/dataset/zip.ipp>
#include <tensorloader/sampler/chunk_shuffle.ipp>
#include <tensorloader/sampler/mixture.ipp>
#include <tensorloader/sampler/permutation.ipp>
