// Holds pushed samples until they are put in a batch.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/dataset/records.hpp>
#include <tensorloader/loader/pushed_sample.hpp>
#include <tensorloader/loader/row_queue.hpp>

#include <utility>

namespace tensorloader::detail {

/// A fixed block of memory with room for some samples, one in each row. A sample is copied into a row once, and after
/// that only the row's index is handed on. A row goes round this circle:
///
/// - `reserve` takes a free row, and `write` copies a sample into it.
/// - `commit` puts the row in the shuffle buffer. If that then has more than `shuffle_size` rows, a random one goes on
///   to the back of the queue.
/// - `take_batch` takes rows from the front of the queue. The backend gathers them from `data()`, as from any dataset.
/// - `release` makes them free again.
///
/// Hold the mutex of the loader's SlotPool when calling any member except `check`, `write` and `data`.
class Staging {
public:
    Staging(const Schema& schema, Index rows, Index shuffle_size, std::uint64_t seed)
        : offsets_(record_offsets(schema, field_alignment)), memory_(allocate(rows, offsets_.back())),
          data_(new RecordDataset(memory_->data(), rows, schema, offsets_, memory_)), notes_(rows), queue_(rows),
          shuffle_size_(shuffle_size), rng_(epoch_key(Purpose::shuffle_buffer, seed, 0)) {
        for (const Field& field : schema) {
            field_bytes_.push_back(field.shape.is_variable() ? entry_bytes(field) : bytes_of(field));
            sequence_values_.emplace_back(field.shape.is_variable() ? rows : 0);
            if (field.shape.is_variable()) has_sequences_ = true;
        }
        shuffle_buffer_.reserve(shuffle_size + 1);
        free_rows_.reserve(rows);
        for (Index row = rows - 1; row >= 0; --row) free_rows_.push_back(row);
    }

    /// The rows as a dataset, whose sample i is whatever row i holds at the time.
    const Body& data() const { return data_; }

    /// The samples that are in no batch yet.
    Index waiting() const { return being_written_ + std::ssize(shuffle_buffer_) + queue_.size(); }
    /// The waiting samples less the shuffle buffer's capacity. It is negative while that buffer has room to spare.
    Index backlog() const { return waiting() - shuffle_size_; }
    bool is_writing() const { return being_written_ > 0; }

    /// Whether rows are so small that writing one under the lock is quicker than releasing the lock and taking it
    /// again.
    bool has_small_rows() const { return !has_sequences_ && offsets_.back() <= most_small_bytes; }

    /// Throws unless the sample fits the schema.
    void check(const PushedSample& sample) const { check_sample(sample, data_->schema, field_bytes_); }

    /// Takes a free row for the caller to write. There must be one. It is the row freed last, which is still in the
    /// cache.
    Index reserve() {
        const Index row = free_rows_.back();
        free_rows_.pop_back();
        ++being_written_;
        return row;
    }

    /// Copies a sample that has passed `check` into a row that the caller has reserved. It throws only if there is no
    /// memory for a sequence.
    void write(Index row, const PushedSample& sample) {
        const Schema& schema = data_->schema;
        std::byte* const start = memory_->data() + row * offsets_.back();
        for (std::size_t field = 0; field < schema.size(); ++field) {
            const std::span<const std::byte> bytes = part_for(sample, schema, field).bytes();
            if (schema[field].shape.is_variable())
                store(start + offsets_[field], 0, keep_sequence(field, row, bytes));
            else if (!bytes.empty())
                std::memcpy(start + offsets_[field], bytes.data(), bytes.size());
        }
    }

    /// Gives back a reserved row that could not be written.
    void abandon(Index row) {
        --being_written_;
        free_rows_.push_back(row);
    }

    /// Accepts a row that has been written, into the shuffle buffer.
    void commit(Index row) {
        --being_written_;
        notes_[row] = {.accepted_before = accepted_, .ends_batch = false};
        ++accepted_;
        shuffle_buffer_.push_back(row);
        if (std::ssize(shuffle_buffer_) > shuffle_size_) queue_random_row();
    }

    /// Ends a batch now, without waiting for more samples. It empties the shuffle buffer into the queue, drops rows
    /// from the back until the queue's size is a multiple of `multiple`, and marks the last row left as the end of a
    /// batch.
    ///
    /// `multiple` must be the same in every call: 1 to drop nothing, or the batch size. A marked row is then never
    /// dropped.
    void flush(Index multiple) {
        while (!shuffle_buffer_.empty()) queue_random_row();
        while (queue_.size() % multiple != 0) free_rows_.push_back(queue_.pop_back());
        if (queue_.size() == 0) return;
        Note& last = notes_[queue_.back()];
        if (!last.ends_batch) ++ends_in_queue_;
        last.ends_batch = true;
    }

    /// Whether the queue has a full batch, or a short one that a flush has ended.
    bool has_batch(Index batch_size) const { return queue_.size() >= batch_size || ends_in_queue_ > 0; }

    /// Takes the next batch's rows out of the queue, writes their indices to `rows`, and returns how many there are.
    /// `has_batch` must be true. The rows stay in use until `release`.
    Index take_batch(Index batch_size, Index* rows) {
        Index count = 0;
        while (count < batch_size) {
            const Index row = queue_.pop_front();
            rows[count] = row;
            ++count;
            if (notes_[row].ends_batch) {
                --ends_in_queue_;
                break;
            }
        }
        return count;
    }

    /// Frees the rows of a batch that has been made, and overwrites each entry of `rows` with its sample's place in the
    /// order of commits: 0, 1, 2 and so on. The user sees this same memory as `batch.indices()`.
    void release(std::span<Index> rows) {
        // They are freed from the last, so that `reserve` hands them out again in the batch's order.
        for (Index i = std::ssize(rows) - 1; i >= 0; --i) {
            free_rows_.push_back(rows[i]);
            rows[i] = notes_[rows[i]].accepted_before;
        }
    }

private:
    static constexpr Index field_alignment = 8;
    static constexpr Index most_small_bytes = 2048;
    /// A row keeps this much room for a sequence, however short its next one is.
    static constexpr std::size_t most_idle_bytes = 64 << 10;

    /// What is known of the sample that a row holds.
    struct Note {
        Index accepted_before;
        bool ends_batch;
    };

    static std::shared_ptr<HostMemory> allocate(Index rows, Index row_bytes) {
        // A row also has its note, and room in `free_rows_`, `shuffle_buffer_` and `queue_`.
        constexpr Index overhead = sizeof(Note) + 3 * sizeof(Index);
        if (rows > max_bytes / (row_bytes + overhead))
            fail({"room for ", rows, " samples of ", row_bytes,
                  " bytes is over the limit of 64 GiB. Use a smaller batch_size or shuffle_buffer."});
        return std::make_shared<HostMemory>(rows * row_bytes);
    }

    Sequence keep_sequence(std::size_t field, Index row, std::span<const std::byte> bytes) {
        std::vector<std::byte>& values = sequence_values_[field][row];
        // Every row would otherwise come to have the room of the longest sample.
        const bool is_oversized = values.capacity() > std::max(most_idle_bytes, 4 * bytes.size());
        if (is_oversized) values = std::vector<std::byte>();
        values.assign(bytes.begin(), bytes.end());
        return {.data = values.data(), .length = std::ssize(bytes) / field_bytes_[field]};
    }

    void queue_random_row() {
        const Index count = std::ssize(shuffle_buffer_);
        if (count > 1) std::swap(shuffle_buffer_[rng_.below(count)], shuffle_buffer_.back());
        queue_.push_back(shuffle_buffer_.back());
        shuffle_buffer_.pop_back();
    }

    std::vector<Index> offsets_;     ///< Where each field starts in a row, and then the row's length.
    std::vector<Index> field_bytes_; ///< Of a sample, or of an entry of a variable field.
    /// For each variable field and each row, the values that the row's Sequence points to.
    std::vector<std::vector<std::vector<std::byte>>> sequence_values_;
    bool has_sequences_ = false;
    std::shared_ptr<HostMemory> memory_;
    Body data_;
    std::vector<Note> notes_; ///< One for each row.

    std::vector<Index> free_rows_;
    std::vector<Index> shuffle_buffer_;
    RowQueue queue_;

    Index shuffle_size_;
    Rng rng_;
    Index being_written_ = 0; ///< Rows that are reserved and not yet committed.
    Index ends_in_queue_ = 0; ///< Rows in the queue that are marked as the end of a batch.
    Index accepted_ = 0;      ///< Samples that have ever been committed.
};

} // namespace tensorloader::detail
