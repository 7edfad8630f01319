// Every public header that needs neither CUDA, libtorch nor MPI. Two units include it, so a definition in a header that
// is not inline fails to link.
#pragma once

#include <tensorloader/ext/arrow.hpp>
#include <tensorloader/io/cifar.hpp>
#include <tensorloader/io/csv.hpp>
#include <tensorloader/io/datarepo.hpp>
#include <tensorloader/io/documents.hpp>
#include <tensorloader/io/idx.hpp>
#include <tensorloader/io/images.hpp>
#include <tensorloader/io/megatron.hpp>
#include <tensorloader/io/npy.hpp>
#include <tensorloader/io/npz.hpp>
#include <tensorloader/io/pnm.hpp>
#include <tensorloader/io/records.hpp>
#include <tensorloader/io/replace_file.hpp>
#include <tensorloader/io/tokens.hpp>
#include <tensorloader/nn.hpp>
#include <tensorloader/onnx.hpp>
#include <tensorloader/tensorloader.hpp>
#include <tensorloader/tmva.hpp>
#include <tensorloader/train.hpp>
#ifdef WITH_PARQUET
#include <tensorloader/io/parquet.hpp>
#endif
#ifdef WITH_WEBDATASET
#include <tensorloader/io/webdataset.hpp>
#endif
#ifdef WITH_HDF5
#include <tensorloader/io/hdf5.hpp>
#endif
#ifdef WITH_ROOT
#include <tensorloader/ext/root.hpp>
#endif

namespace tl = tensorloader;

/// The other unit makes this, so that what one unit made is used and destroyed in the other. Its field "x" is doubled.
tl::DataLoader<tl::AnyDataset> doubling_loader(const tl::AnyDataset& data);
