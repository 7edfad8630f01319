// Everything that needs only the standard library. File formats, CUDA and the net have headers of their own.
#pragma once

#include <tensorloader/arch/cpu/cpu.hpp>
#include <tensorloader/arch/reference/reference.hpp>
#include <tensorloader/core/device_view.hpp>
#include <tensorloader/core/dims_nchw.hpp>
#include <tensorloader/core/warning.hpp>
#include <tensorloader/dataset/array.hpp>
#include <tensorloader/dataset/concat.hpp>
#include <tensorloader/dataset/generate.hpp>
#include <tensorloader/dataset/split.hpp>
#include <tensorloader/dataset/subset.hpp>
#include <tensorloader/dataset/zip.hpp>
#include <tensorloader/loader/channel_statistics.hpp>
#include <tensorloader/loader/data_loader.hpp>
#include <tensorloader/loader/pack.hpp>
#include <tensorloader/loader/push_loader.hpp>
#include <tensorloader/sampler/any_sampler.hpp>
#include <tensorloader/sampler/block_shuffle.hpp>
#include <tensorloader/sampler/indices.hpp>
#include <tensorloader/sampler/sequential.hpp>
#include <tensorloader/sampler/shuffle.hpp>
#include <tensorloader/sampler/weighted.hpp>
#include <tensorloader/transform/steps.hpp>
