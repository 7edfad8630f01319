// What the fragments in the docs take for granted.
#pragma once

#include <tensorloader/ext/arrow.hpp>
#include <tensorloader/ext/dlpack.hpp>
#include <tensorloader/ext/eigen.hpp>
#include <tensorloader/ext/mpi.hpp>
#include <tensorloader/ext/root.hpp>
#include <tensorloader/io/cifar.hpp>
#include <tensorloader/io/csv.hpp>
#include <tensorloader/io/datarepo.hpp>
#include <tensorloader/io/documents.hpp>
#include <tensorloader/io/hdf5.hpp>
#include <tensorloader/io/idx.hpp>
#include <tensorloader/io/images.hpp>
#include <tensorloader/io/megatron.hpp>
#include <tensorloader/io/more_images.hpp>
#include <tensorloader/io/npy.hpp>
#include <tensorloader/io/npz.hpp>
#include <tensorloader/io/parquet.hpp>
#include <tensorloader/io/pnm.hpp>
#include <tensorloader/io/replace_file.hpp>
#include <tensorloader/io/tokens.hpp>
#include <tensorloader/io/webdataset.hpp>
#include <tensorloader/nn.hpp>
#include <tensorloader/onnx.hpp>
#include <tensorloader/tensorloader.hpp>
#include <tensorloader/train.hpp>

#include <tensorloader/tmva.hpp>

#include <fstream>
#include <iostream>
#include <random>

namespace tl = tensorloader;
namespace nn = tensorloader::nn;

extern tl::AnyDataset data;
extern tl::DataLoader<tl::AnyDataset> loader;

// The tutorial's blocks continue one another.
extern tl::AnyDataset training;
extern tl::LoaderOptions options;
