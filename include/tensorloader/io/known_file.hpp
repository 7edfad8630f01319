// A file that is opened again whenever it is read, so that a dataset of many holds no descriptors.
#pragma once

#include <tensorloader/core/system/machine_error.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/io/file_hashes.hpp>

#include <filesystem>
#include <string>
#include <utility>

namespace tensorloader::detail {

/// Its errors leave it to the caller to name the file.
struct KnownFile {
    KnownFile() = default;
    KnownFile(const std::filesystem::path& given, const OpenFile& file)
        : path(std::filesystem::absolute(given)), hashes(hashes_of(file)), written_at(file.written_at()),
          size(file.size()) {}

    /// Throws unless the file that is at the path now is still the one that was opened. One that was only touched is.
    void require_same(const OpenFile& now) const {
        if (now.size() == size && (now.written_at() == written_at || hashes_of(now).ordered == hashes.ordered)) return;
        fail_in_machine({"it has changed since it was opened. Open it again."});
    }

    std::string path;
    FileHashes hashes;
    std::pair<Index, Index> written_at;
    Index size = 0;
};

/// For a `catch (...)`. It throws the exception again as an Error that starts with the file's name.
[[noreturn]] TENSORLOADER_COLD inline void fail_in_file(const std::string& path) {
    try {
        throw;
    } catch (const MachineError& error) {
        fail_in_machine({path, ": ", error.what()});
    } catch (const std::bad_alloc&) {
        fail_in_machine({path, ": out of memory."});
    } catch (...) {
        fail_nested({path});
    }
}

} // namespace tensorloader::detail
