// The formats that inspect opens only if their libraries were found when it was built.
#pragma once

#include <tensorloader/io/table_options.hpp>
#include <tensorloader/tensorloader.hpp>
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

#include <string>
#include <vector>

namespace tl = tensorloader;

/// `names` are the columns, arrays or extensions to read. If there are none, it reads all.
inline tl::AnyDataset open_shards(const std::string& format, [[maybe_unused]] const std::vector<std::string>& files,
                                  [[maybe_unused]] const std::vector<std::string>& names,
                                  [[maybe_unused]] const std::string& tree, tl::Missing missing) {
    [[maybe_unused]] const tl::TableOptions table{.missing = missing, .columns = {names.begin(), names.end()}};
#ifdef WITH_PARQUET
    if (format == "parquet") return tl::open_parquet(files, table);
#endif
#ifdef WITH_WEBDATASET
    if (format == "webdataset") return tl::open_webdataset(files, {.fields = names});
#endif
#ifdef WITH_HDF5
    if (format == "hdf5") return tl::open_hdf5(files, names);
#endif
#ifdef WITH_ROOT
    if (format == "root") return tl::open_root(files, tree, table);
#endif
    throw tl::Error(files[0] + ": inspect was built without the component " + format +
                    ". Install what docs/installing.md lists for it, and build again.");
}
