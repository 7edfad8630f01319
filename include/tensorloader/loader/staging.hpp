// Pushed samples, from their writing until they are in a batch. A sample is written once, into a row, and only the
// row's number moves: into the shuffle buffer, then into the queue. The backend gathers from the rows as from any
// dataset.
#pragma once

#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/dataset/records.hpp>
#include <tensorloader/loader/pushed_sample.hpp>

#include <utility>

namespace tensorloader::detail {

/// The caller of each member but `check` and `write` holds the ring's lock.
class Staging {
public:
    Staging(const Schema& schema, Index rows, Index shuffle_rows, std::uint64_t seed)
        : offsets_(record_offsets(schema, 8)), shuffle_rows_(shuffle_rows),
          rng_(epoch_key(Purpose::shuffle_buffer, seed, 0)) {
        if (rows > max_bytes / (offsets_.back() + Index{5 * sizeof(Index)}))
            fail({"room for ", rows, " samples of ", offsets_.back(),
                  " bytes is over the limit of 64 GiB. Use a smaller batch_size or shuffle_buffer."});
        for (const Field& field : schema) sizes_.push_back(bytes_of(field));
        memory_ = std::shared_ptr<HostMemory>(new HostMemory(rows * offsets_.back()));
        data = Body(new RecordDataset(memory_->data(), rows, schema, offsets_, memory_));
        numbers_ = ends_batch_ = queue_ = std::vector<Index>(rows);
        free_.reserve(rows), shuffling_.reserve(shuffle_rows + 1);
        for (Index row = rows; row-- > 0;) free_.push_back(row);
    }

    /// The samples that are in no batch yet, beyond those that the shuffle buffer has room for.
    Index backlog() const { return writing_ + std::ssize(shuffling_) + queued_ - shuffle_rows_; }
    /// Whether writing a sample takes less time than giving up the lock and taking it again.
    bool is_small() const { return offsets_.back() <= 2048; }
    bool is_writing() const { return writing_ > 0; }
    bool is_empty() const { return backlog() == -shuffle_rows_; }

    /// The row freed last, which is still in cache.
    Index reserve() {
        const Index row = free_.back();
        free_.pop_back(), ++writing_;
        return row;
    }

    void check(const PushedSample& sample) const { sample.check(data->schema, sizes_); }

    /// The sample has been checked.
    void write(Index row, const PushedSample& sample) const {
        for (std::size_t field = 0; field < data->schema.size(); ++field) {
            const std::span<const std::byte> bytes = sample.part(data->schema, field).bytes();
            if (!bytes.empty())
                std::memcpy(memory_->data() + row * offsets_.back() + offsets_[field], bytes.data(), bytes.size());
        }
    }

    void commit(Index row) {
        --writing_, numbers_[row] = accepted_++, ends_batch_[row] = 0;
        shuffling_.push_back(row);
        if (std::ssize(shuffling_) > shuffle_rows_) draw();
    }

    /// Empties the shuffle buffer, drops what is beyond a multiple of `keep`, and has a batch end after the last
    /// sample.
    void cut(Index keep) {
        while (!shuffling_.empty()) draw();
        while (queued_ % keep != 0) free_.push_back(queue_[place(--queued_)]);
        if (queued_ > 0 && std::exchange(ends_batch_[queue_[place(queued_ - 1)]], 1) == 0) ++cuts_;
    }

    bool has_batch(Index batch_size) const { return queued_ >= batch_size || cuts_ > 0; }

    /// Writes the next batch's rows, and returns their count.
    Index take_batch(Index batch_size, Index* rows) {
        Index count = 0;
        for (bool ended = false; !ended && count < batch_size; ++count) {
            rows[count] = queue_[head_];
            head_ = place(1), --queued_;
            ended = ends_batch_[rows[count]] != 0;
            cuts_ -= ended ? 1 : 0;
        }
        return count;
    }

    /// Frees the rows, and leaves in their places how many samples were accepted before each.
    void release(std::span<Index> rows) {
        for (std::size_t i = rows.size(); i-- > 0;) free_.push_back(rows[i]), rows[i] = numbers_[rows[i]];
    }

    Body data;

private:
    Index place(Index after_head) const {
        const Index at = head_ + after_head;
        return at < std::ssize(queue_) ? at : at - std::ssize(queue_);
    }

    void draw() {
        if (shuffling_.size() > 1) std::swap(shuffling_[rng_.below(std::ssize(shuffling_))], shuffling_.back());
        queue_[place(queued_++)] = shuffling_.back();
        shuffling_.pop_back();
    }

    std::vector<Index> offsets_, sizes_;
    std::shared_ptr<HostMemory> memory_;
    std::vector<Index> numbers_, ends_batch_; ///< By row.
    std::vector<Index> free_, shuffling_, queue_;
    Index shuffle_rows_, head_ = 0, queued_ = 0, cuts_ = 0, writing_ = 0, accepted_ = 0;
    Rng rng_;
};

} // namespace tensorloader::detail
