// Reads one column of a TTree, or of an RNTuple, entry by entry.
#pragma once

#include <tensorloader/io/table/table_file.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace tensorloader::detail::table {

class BranchReader {
public:
    explicit BranchReader(const Column& column) : column_(column) {}
    virtual ~BranchReader() = default;

    /// Adds the values of one entry of the file.
    virtual void read(Index entry) = 0;

    /// Returns what has been read since the last call. Its strings last until the next `read`.
    Values take() {
        Values taken = std::move(values_);
        values_ = {};
        taken.strings.assign(strings_.begin(), strings_.end());
        return taken;
    }

protected:
    /// They have the column's type.
    void add_numbers(const void* numbers, Index count) {
        const auto* bytes = static_cast<const std::byte*>(numbers);
        values_.owned.insert(values_.owned.end(), bytes, bytes + count * size_of(column_.dtype));
    }

    /// Call it after the entry's numbers have been added.
    void end_row(Index numbers) {
        ++values_.rows;
        const Index width = std::max<Index>(column_.width(), 1);
        if (column_.shape.is_variable() ? numbers % width != 0 : numbers != column_.width()) fail_as_damaged();
        if (!column_.shape.is_variable()) return;
        if (values_.offsets.empty()) values_.offsets.push_back(0);
        values_.offsets.push_back(values_.offsets.back() + numbers / width);
    }

    void add_string_row(std::string text) {
        if (values_.rows == 0) strings_.clear();
        strings_.push_back(std::move(text));
        ++values_.rows;
    }

    [[noreturn]] void fail_as_damaged() const {
        fail({"ROOT cannot read the branch \"", column_.name, "\". It is damaged, or fails its checksum."});
    }

private:
    const Column& column_;
    Values values_;
    std::deque<std::string> strings_;
};

/// Reads a chunk with these readers, a few entries at a time. `go_to(entry)` is called before each is read.
template <std::invocable<Index> GoTo>
void read_branches(const Chunk& chunk, const std::vector<std::unique_ptr<BranchReader>>& readers, GoTo go_to,
                   const TableFile::Consumer& consume) {
    constexpr Index entries_at_once = 1024;
    const Index end = chunk.first_row + chunk.rows;
    for (Index first = chunk.first_row; first < end; first += entries_at_once) {
        for (Index entry = first; entry < std::min(first + entries_at_once, end); ++entry) {
            go_to(entry);
            for (const std::unique_ptr<BranchReader>& reader : readers) reader->read(entry);
        }
        std::vector<Values> values;
        values.reserve(readers.size());
        for (const std::unique_ptr<BranchReader>& reader : readers) values.push_back(reader->take());
        consume(values);
    }
}

/// The type in which a number of ROOT's is given. A bool and a plain char are one byte each.
template <class T>
requires std::is_arithmetic_v<T>
constexpr DType root_dtype() {
    if constexpr (std::same_as<T, bool>)
        return DType::u8;
    else if constexpr (std::same_as<T, char>)
        return DType::i8;
    else
        return dtype_of<T>;
}

} // namespace tensorloader::detail::table
