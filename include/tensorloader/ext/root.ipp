// Defines the entry point of root.hpp.
#pragma once

#include <tensorloader/ext/root.hpp>
#include <tensorloader/ext/root/ntuple_file.hpp>
#include <tensorloader/ext/root/tree_file.hpp>
#include <tensorloader/io/list_shards.hpp>
#include <tensorloader/io/other_format.hpp>
#include <tensorloader/io/table/open_table.hpp>

#include <TFile.h>
#include <TKey.h>
#include <TROOT.h>

#include <memory>
#include <string>
#include <utility>

namespace tensorloader {
namespace detail::table {

inline std::unique_ptr<TFile> open_whole_root_file(const std::string& path) {
    const OpenFile plain(path.c_str());
    const std::string start = plain.read_part(0, format_probe_bytes);
    if (!start.starts_with("root")) fail({other_format(start, "it is not a ROOT file.")});
    const TDirectory::TContext keeps_current_directory;
    auto file = std::make_unique<TFile>(path.c_str(), "READ_WITHOUT_GLOBALREGISTRATION");
    // ROOT would go on with as much of a damaged file as it can recover.
    if (file->IsZombie() || file->TestBit(TFile::kRecovered) || file->GetEND() > plain.size())
        fail({"it is cut short or damaged, or the program that wrote it did not close it."});
    return file;
}

inline std::unique_ptr<TableFile> open_root_file(const std::string& path, const std::string& name) {
    std::unique_ptr<TFile> file = open_whole_root_file(path);
    const std::unique_ptr<ROOT::RNTuple> anchor(file->Get<ROOT::RNTuple>(name.c_str()));
    if (anchor) return std::make_unique<NtupleFile>(*anchor);
    auto* tree = file->Get<TTree>(name.c_str());
    if (tree != nullptr) return std::make_unique<TreeFile>(std::move(file), *tree);
    std::string found;
    for (const TObject* key : *file->GetListOfKeys())
        found += join({found.empty() ? "" : ", ", "the ", static_cast<const TKey*>(key)->GetClassName(), " \"",
                       key->GetName(), "\""});
    fail({"it has no TTree or RNTuple \"", name, "\". It has ", found.empty() ? "nothing" : found, "."});
}

} // namespace detail::table

TENSORLOADER_ENTRY AnyDataset open_root(const PathList& files, const std::string& name,
                                        const TableOptions& options) try {
    ROOT::EnableThreadSafety();
    const auto open = [name](const std::string& path) { return detail::table::open_root_file(path, name); };
    return detail::table::open_table(detail::list_shards(files, {".root"}, "open_root"), options, open);
} catch (...) {
    detail::rethrow_as_error("open_root");
}

} // namespace tensorloader
