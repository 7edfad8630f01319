// The compiled mode's datasets from other datasets, and its shuffle.
#include <tensorloader/dataset/concat.ipp>
#include <tensorloader/dataset/subset.ipp>
#include <tensorloader/dataset/zip.ipp>
#include <tensorloader/sampler/permutation.ipp>
