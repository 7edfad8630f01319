// Events in ROOT files. Link with ROOT's Tree, TreePlayer and ROOTNTuple, of version 6.36 or later.
#pragma once

#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/path_list.hpp>
#include <tensorloader/io/table_options.hpp>

#include <string>

namespace tensorloader {

/// `name` is that of a TTree or an RNTuple in each of the files, which follow each other as in a TChain. A branch is a
/// column, and a cluster is a chunk. It calls ROOT::EnableThreadSafety().
AnyDataset open_root(const PathList& files, const std::string& name, const TableOptions& options = {});

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/ext/root.ipp>
#endif
