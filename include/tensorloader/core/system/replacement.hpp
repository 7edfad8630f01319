// A file that takes the place of another in one step.
#pragma once

#include <tensorloader/core/error.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>

namespace tensorloader::detail {

/// Writes to a temporary beside the file, and `commit` renames that over the file. Without a commit, the temporary is
/// removed and the file stays as it was.
class Replacement {
public:
    explicit Replacement(const std::filesystem::path& path) : name_(path.string()) {
        struct stat old {};
        const bool exists = ::stat(name_.c_str(), &old) == 0;
        check(exists || errno == ENOENT);
        if (exists && !S_ISREG(old.st_mode)) fail({name_, ": it cannot be written: it is not a regular file."});
        const std::filesystem::path target = follow_links(path);
        target_ = target.string();
        const std::string stem = (target.parent_path() / shortened(target.filename().string())).string();
        for (int attempt = 0; file_ < 0; ++attempt) {
            temporary_ = join({stem, ".", ::getpid(), "-", attempt, ".part"});
            file_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
            check(file_ >= 0 || errno == EEXIST);
        }
        // Some file systems have no permissions, so a failure here is no error.
        if (exists) ::fchmod(file_, old.st_mode & ~S_IFMT);
    }
    Replacement(const Replacement&) = delete;
    Replacement& operator=(const Replacement&) = delete;
    ~Replacement() {
        if (file_ >= 0) ::close(file_);
        if (!temporary_.empty()) ::unlink(temporary_.c_str());
    }

    void write(std::string_view bytes) const {
        while (!bytes.empty()) {
            const ssize_t written = ::write(file_, bytes.data(), bytes.size());
            check(written >= 0 || errno == EINTR);
            if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
        }
    }

    void commit() {
        check(::fsync(file_) == 0);
        check(::close(std::exchange(file_, -1)) == 0);
        check(std::rename(temporary_.c_str(), target_.c_str()) == 0);
        temporary_.clear();
    }

private:
    /// Returns where a chain of links ends, whether or not there is a file yet.
    std::filesystem::path follow_links(std::filesystem::path path) const {
        constexpr int max_links = 40;
        for (int i = 0; i <= max_links; ++i) {
            std::error_code error;
            const std::filesystem::path next = std::filesystem::read_symlink(path, error);
            const bool is_no_link = error.value() == EINVAL || error.value() == ENOENT;
            if (is_no_link) return path;
            if (error) fail({name_, ": it cannot be written: ", error.message(), "."});
            path = path.parent_path() / next;
        }
        fail({name_, ": it cannot be written: ", std::strerror(ELOOP), "."});
    }

    /// Cuts a file's name between two characters of UTF-8, so that the temporary's ending fits after it.
    static std::string shortened(const std::string& name) {
        constexpr std::size_t longest = 100;
        if (name.size() <= longest) return name;
        const auto continues_a_character = [](char byte) { return (byte & 0xc0) == 0x80; };
        std::size_t length = longest;
        while (length > 0 && continues_a_character(name[length])) --length;
        return name.substr(0, length);
    }

    void check(bool succeeded) const {
        if (!succeeded) fail({name_, ": it cannot be written: ", std::strerror(errno), "."});
    }

    std::string name_;      ///< The path as it was given, for errors.
    std::string target_;    ///< The file that is replaced, which is not `name_` if that is a link.
    std::string temporary_; ///< Empty once it has been renamed.
    int file_ = -1;
};

} // namespace tensorloader::detail
