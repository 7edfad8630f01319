// The numbers that stand for the words of a column of text.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/io/table/column.hpp>

#include <algorithm>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tensorloader::detail::table {

class Codes {
public:
    Codes() = default;
    Codes(const Codes&) = delete;
    Codes& operator=(const Codes&) = delete;

    Index size() const { return std::ssize(words_); }
    std::vector<std::string> words() const { return {words_.begin(), words_.end()}; }

    /// Returns -1 for a word that has no code.
    Index find(std::string_view word) const {
        const auto found = codes_.find(word);
        return found == codes_.end() ? -1 : found->second;
    }

    /// Gives the word the next code, unless it has one.
    void add(std::string_view word) {
        constexpr Index most_bytes = Index{4} << 30;
        constexpr Index bytes_beside_a_word = 96;
        if (codes_.contains(word)) return;
        bytes_ += std::ssize(word) + bytes_beside_a_word;
        if (bytes_ > most_bytes)
            fail({"the different words of one column are over the limit of 4 GiB. Read it as bytes, with DType::u8."});
        words_.emplace_back(word);
        codes_.emplace(words_.back(), size() - 1);
    }

    void add_all(const Values& values) {
        for (Index row = 0; row < values.rows; ++row)
            if (values.null_rows.empty() || values.null_rows[row] == 0) add(values.strings[row]);
    }

    /// Numbers the words in the order of their bytes, so that the codes do not depend on which was met first.
    void sort() {
        codes_.clear();
        std::sort(words_.begin(), words_.end());
        for (Index code = 0; code < size(); ++code) codes_.emplace(words_[code], code);
    }

private:
    std::deque<std::string> words_; ///< A deque moves none as it grows, so the keys below stay valid.
    std::unordered_map<std::string_view, Index> codes_;
    Index bytes_ = 0;
};

} // namespace tensorloader::detail::table
