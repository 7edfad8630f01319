// Gets one column's values out of an Arrow array.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/io/table/arrow_columns.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace tensorloader::detail::table {

/// It goes down from the record batch to the column's leaf, and at each level keeps the runs of that level's array that
/// the rows come to. Mostly there is one run, and the numbers then stay where they are.
class ArrowValues {
public:
    static Values of(const ArrowSchema& schema, const ArrowArray& batch, const ArrowColumns::Route& route) {
        ArrowValues reader(schema, batch);
        std::span<const Index> members = route.members;
        while (reader.descend(members)) {
        }
        reader.read_leaf();
        return std::move(reader.values_);
    }

private:
    /// Consecutive elements of the current array. Those under a null further up lie nowhere.
    struct Run {
        Index first;
        Index count;
        bool is_null = false;
    };

    ArrowValues(const ArrowSchema& schema, const ArrowArray& batch)
        : runs_{{0, batch.length}}, values_{.rows = batch.length} {
        enter(schema, batch);
    }

    static void append(std::vector<Run>& runs, Run next) {
        if (next.count == 0) return;
        const bool goes_on = !runs.empty() && runs.back().is_null == next.is_null &&
                             (next.is_null || runs.back().first + runs.back().count == next.first);
        if (goes_on)
            runs.back().count += next.count;
        else
            runs.push_back(next);
    }

    /// Makes this the current array. From here on, the runs count from the start of its buffers.
    void enter(const ArrowSchema& schema, const ArrowArray& array) {
        schema_ = &schema;
        array_ = &array;
        for (Run& run : runs_) {
            if (run.is_null) continue;
            if (run.first < 0 || run.count < 0 || run.first > array.length - run.count)
                fail({"an index or an offset in it points outside its array. It is damaged."});
            run.first += array.offset;
        }
    }

    const std::byte* buffer(Index number) const { return static_cast<const std::byte*>(array_->buffers[number]); }
    static bool bit(const std::byte* bits, Index i) { return (std::to_integer<int>(bits[i / 8]) >> (i % 8) & 1) != 0; }
    bool may_have_nulls() const { return array_->null_count != 0 && array_->n_buffers > 0 && buffer(0) != nullptr; }
    bool is_null_at(const Run& run, Index i) const {
        return run.is_null || (may_have_nulls() && !bit(buffer(0), run.first + i));
    }

    /// An offset or a size from a buffer. A format with a capital letter has them in 64 bits.
    Index offset_at(Index number, Index i) const {
        const char last = std::string_view(schema_->format).back();
        const bool is_large = last >= 'A' && last <= 'Z';
        return is_large ? load<std::int64_t>(buffer(number), i) : load<std::int32_t>(buffer(number), i);
    }

    /// Goes one level down, or returns false at the leaf.
    bool descend(std::span<const Index>& members) {
        const std::string_view format = schema_->format;
        Index child = 0;
        if (schema_->dictionary != nullptr) {
            follow_indices();
            enter(*schema_->dictionary, *array_->dictionary);
            return true;
        }
        if (format == "+s") {
            multiply_runs(1);
            child = members[0];
            members = members.subspan(1);
        } else if (format.starts_with("+w:")) {
            multiply_runs(format_parameter(schema_->format, 0));
        } else if (is_variable_list(format)) {
            follow_offsets(/*has_sizes=*/format.starts_with("+v"));
        } else {
            return false;
        }
        enter(*schema_->children[child], *array_->children[child]);
        return true;
    }

    /// For an array in which each element is `each` of the next level's.
    void multiply_runs(Index each) {
        std::vector<Run> below;
        for (const Run& run : runs_) {
            const Index at_once = may_have_nulls() ? 1 : run.count;
            for (Index i = 0; i < run.count; i += at_once)
                append(below, {(run.first + i) * each, at_once * each, is_null_at(run, i)});
        }
        runs_ = std::move(below);
    }

    void follow_indices() {
        const DType type = plain_type(schema_->format).value();
        std::vector<Run> below;
        for (const Run& run : runs_) {
            for (Index i = 0; i < run.count; ++i) {
                const bool is_null = is_null_at(run, i);
                append(below, {is_null ? 0 : convert<Index>(read_number(buffer(1), type, run.first + i)), 1, is_null});
            }
        }
        runs_ = std::move(below);
    }

    /// Only the first axis varies, so each element here is one row.
    void follow_offsets(bool has_sizes) {
        std::vector<Run> below;
        values_.offsets.push_back(0);
        for (const Run& run : runs_) {
            for (Index i = 0; i < run.count; ++i) {
                Run entries{0, 0};
                if (is_null_at(run, i)) {
                    mark_null_row(std::ssize(values_.offsets) - 1);
                } else {
                    const Index at = run.first + i;
                    entries.first = offset_at(1, at);
                    entries.count = has_sizes ? offset_at(2, at) : offset_at(1, at + 1) - entries.first;
                }
                if (entries.count < 0) fail({"a list in it has a negative length. It is damaged."});
                append(below, entries);
                values_.offsets.push_back(values_.offsets.back() + entries.count);
            }
        }
        runs_ = std::move(below);
    }

    void mark_null_row(Index row) {
        values_.null_rows.resize(values_.rows);
        values_.null_rows[row] = 1;
    }

    void read_leaf() {
        const std::string_view format = schema_->format;
        if (is_text(format) || is_binary(format)) {
            read_strings();
        } else if (format == "n") {
            for (Run& run : runs_) run.is_null = true;
            read_plain(sizeof(float));
        } else if (format == "b") {
            read_each<std::uint8_t>([&](Index i) { return bit(buffer(1), i) ? 1 : 0; });
        } else if (format.starts_with("d:")) {
            read_decimals();
        } else if (format.starts_with("w:")) {
            multiply_runs(format_parameter(schema_->format, 0));
            read_plain(1, /*has_own_nulls=*/false);
        } else {
            read_plain(size_of(plain_type(format).value()));
        }
    }

    /// Returns the number of elements in all runs, and notes which are null.
    Index mark_null_numbers(bool has_own_nulls) {
        Index count = 0;
        for (const Run& run : runs_) count += run.count;
        Index done = 0;
        for (const Run& run : runs_) {
            if (run.is_null || (has_own_nulls && may_have_nulls())) {
                values_.null_numbers.resize(count);
                for (Index i = 0; i < run.count; ++i) values_.null_numbers[done + i] = is_null_at(run, i) ? 1 : 0;
            }
            done += run.count;
        }
        if (std::find(values_.null_numbers.begin(), values_.null_numbers.end(), 1) == values_.null_numbers.end())
            values_.null_numbers.clear();
        return count;
    }

    void read_plain(Index bytes, bool has_own_nulls = true) {
        const Index count = mark_null_numbers(has_own_nulls);
        if (count == 0) return;
        if (runs_.size() == 1 && !runs_[0].is_null) {
            values_.borrowed = buffer(1) + runs_[0].first * bytes;
            return;
        }
        values_.owned.resize(count * bytes);
        std::byte* to = values_.owned.data();
        for (const Run& run : runs_) {
            if (!run.is_null) std::copy_n(buffer(1) + run.first * bytes, run.count * bytes, to);
            to += run.count * bytes;
        }
    }

    template <Element T, std::invocable<Index> Function> void read_each(Function value_at) {
        values_.owned.resize(mark_null_numbers(/*has_own_nulls=*/true) * sizeof(T));
        Index done = 0;
        for (const Run& run : runs_) {
            for (Index i = 0; i < run.count; ++i)
                if (!is_null_at(run, i)) store<T>(values_.owned.data(), done + i, value_at(run.first + i));
            done += run.count;
        }
    }

    /// Up to 15 digits and a scale of 22, both numbers of the division are exact, so the result is the nearest double.
    void read_decimals() {
        constexpr Index largest_scale = 300;
        const Index bits = decimal_bits(schema_->format);
        const Index scale = std::clamp(format_parameter(schema_->format, 1), -largest_scale, largest_scale);
        double power = 1;
        for (Index i = 0; i < std::abs(scale); ++i) power *= 10;
        const auto digits_at = [&](Index i) -> __int128_t {
            if (bits == 32) return load<std::int32_t>(buffer(1), i);
            return bits == 64 ? load<std::int64_t>(buffer(1), i) : load<__int128_t>(buffer(1), i);
        };
        if (scale == 0) {
            read_each<std::int64_t>([&](Index i) {
                const __int128_t whole = digits_at(i);
                if (whole < lowest<std::int64_t> || whole > highest<std::int64_t>)
                    fail({"it has the decimal ", static_cast<double>(whole),
                          ", which i64 cannot hold. Write that column as floats."});
                return static_cast<std::int64_t>(whole);
            });
            return;
        }
        read_each<double>([&](Index i) {
            const auto digits = static_cast<double>(digits_at(i));
            return scale >= 0 ? digits / power : digits * power;
        });
    }

    void read_strings() {
        const bool has_views = schema_->format[0] == 'v';
        values_.strings.reserve(values_.rows);
        for (const Run& run : runs_) {
            for (Index i = 0; i < run.count; ++i) {
                if (is_null_at(run, i)) {
                    mark_null_row(std::ssize(values_.strings));
                    values_.strings.emplace_back();
                } else {
                    values_.strings.push_back(has_views ? viewed_string(run.first + i) : plain_string(run.first + i));
                }
            }
        }
    }

    static std::string_view string_of(const std::byte* bytes, Index length) {
        if (length < 0) fail({"a string in it has a negative length. It is damaged."});
        return {reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(length)};
    }

    std::string_view plain_string(Index i) const {
        const Index start = offset_at(1, i);
        return string_of(buffer(2) + start, offset_at(1, i + 1) - start);
    }

    /// A view is four words of 32 bits. The first is the length, and a short string takes up the others. For a long
    /// one, the last two are the number of a buffer of data and an offset in that.
    std::string_view viewed_string(Index i) const {
        constexpr Index view_bytes = 16;
        constexpr Index longest_in_view = 12;
        constexpr Index first_data_buffer = 2;
        const std::byte* view = buffer(1) + i * view_bytes;
        const Index length = load<std::int32_t>(view, 0);
        if (length <= longest_in_view) return string_of(view + sizeof(std::int32_t), length);
        return string_of(buffer(first_data_buffer + load<std::int32_t>(view, 2)) + load<std::int32_t>(view, 3), length);
    }

    const ArrowSchema* schema_ = nullptr;
    const ArrowArray* array_ = nullptr;
    std::vector<Run> runs_;
    Values values_;
};

} // namespace tensorloader::detail::table
