// Samples that are bad in themselves, and what a loader does about them.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/index.hpp>

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader {

/// What becomes of a row whose sample the dataset rejects.
enum class BadSamples {
    fail,   ///< It is an error at its batch's turn.
    replace ///< It takes the sample at a nearby position of the same order.
};

/// A row of a batch whose own sample was rejected, and which holds another.
struct Rejection {
    Index row = 0;
    Index index = 0; ///< Of the rejected sample, in the dataset that the loader was given.
    std::string reason{};

    bool operator==(const Rejection&) const = default;
};

namespace detail {

/// The rows of one batch that have been rejected so far.
class RejectedRows {
public:
    bool any() const { return !reasons_.empty(); }
    bool has(Index row) const { return row < std::ssize(reasons_) && !reasons_[row].empty(); }
    const std::string& reason(Index row) const { return reasons_[row]; }
    void clear() { reasons_.clear(); }

    // A user's `read` may share its rows among threads of its own, so it reaches only these two, which lock.

    /// A row keeps its first reason.
    TENSORLOADER_COLD void add(Index row, std::string_view reason) {
        const std::lock_guard lock(mutex_);
        if (row >= std::ssize(reasons_)) reasons_.resize(row + 1);
        if (reasons_[row].empty()) reasons_[row] = reason.empty() ? "no reason was given" : reason;
    }

    bool has_with_lock(Index row) {
        const std::lock_guard lock(mutex_);
        return has(row);
    }

private:
    std::mutex mutex_;
    std::vector<std::string> reasons_; ///< By row, up to the last that is rejected. A good row's is empty.
};

} // namespace detail
} // namespace tensorloader
