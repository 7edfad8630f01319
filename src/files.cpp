// The compiled mode's readers and writers that need no outside library.
#include <tensorloader/io/chunk_cache.ipp>
#include <tensorloader/io/cifar.ipp>
#include <tensorloader/io/documents.ipp>
#include <tensorloader/io/files.ipp>
#include <tensorloader/io/megatron.ipp>
#include <tensorloader/io/npy.ipp>
#include <tensorloader/io/pnm.ipp>
#include <tensorloader/io/records.ipp>
#include <tensorloader/io/replace_file.ipp>
#include <tensorloader/io/tokens.ipp>
