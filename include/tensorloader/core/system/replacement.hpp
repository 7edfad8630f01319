// A file that takes the place of another in one step.
#pragma once

#include <tensorloader/core/error.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

namespace tensorloader::detail {

/// Writes to a temporary beside the file, and `commit` renames that over the file. Without a commit, the temporary is
/// removed and the file stays as it was.
class Replacement {
public:
    explicit Replacement(const std::filesystem::path& path) : name_(path.string()) {
        namespace fs = std::filesystem;
        std::error_code ignored;
        const fs::file_status old = fs::status(path, ignored);
        if (fs::exists(old) && !fs::is_regular_file(old))
            fail({name_, ": it cannot be written: it is not a regular file."});
        target_ = fs::exists(old) ? fs::canonical(path).string() : name_;
        for (int attempt = 0; file_ < 0; ++attempt) {
            temporary_ = join({target_, ".", ::getpid(), "-", attempt, ".part"});
            file_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
            check(file_ >= 0 || errno == EEXIST);
        }
        if (fs::exists(old)) fs::permissions(temporary_, old.permissions(), ignored);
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
    void check(bool succeeded) const {
        if (!succeeded) fail({name_, ": it cannot be written: ", std::strerror(errno), "."});
    }

    std::string name_;      ///< The path as it was given, for errors.
    std::string target_;    ///< The file that is replaced, which is not `name_` if that is a link.
    std::string temporary_; ///< Empty once it has been renamed.
    int file_ = -1;
};

} // namespace tensorloader::detail
