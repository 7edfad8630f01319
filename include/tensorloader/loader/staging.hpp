// Pushed samples, from their writing until they are in a batch. A sample is written once, into a row, and only the
// row's number moves: into the shuffle buffer, then into the queue. The backend gathers from the rows as from any
// dataset.
#pragma once

#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/dataset/records.hpp>
#include <tensorloader/loader/sample.hpp>

#include <utility>

namespace tensorloader::detail {

/// The caller of each member but `write` holds the ring's lock.
class Staging {
public:
    TENSORLOADER_SETUP Staging(const Schema& schema, Index rows, Index shuffle_rows, std::uint64_t seed)
        : offsets_(record_offsets(schema, 8)), shuffle_rows_(shuffle_rows),
          rng_(epoch_key(Purpose::shuffle_buffer, seed, 0)) {
        if (rows > max_bytes / (offsets_.back() + Index{sizeof(RowState) + 3 * sizeof(Index)}))
            fail({"room for ", rows, " samples of ", offsets_.back(),
                  " bytes is over the limit of 64 GiB. Use a smaller batch_size or shuffle_buffer."});
        memory_ = std::make_shared<HostMemory>(rows * offsets_.back());
        data = std::make_shared<RecordDataset>(memory_->data(), rows, schema, offsets_, memory_);
        states_.resize(rows), queue_.resize(rows), free_.reserve(rows), shuffling_.reserve(shuffle_rows + 1);
        for (Index row = rows; row-- > 0;) free_.push_back(row);
    }

    /// The samples that are in no batch yet, beyond those that the shuffle buffer has room for.
    Index backlog() const { return writing_ + std::ssize(shuffling_) + queued_ - shuffle_rows_; }
    bool is_writing() const { return writing_ > 0; }
    bool is_empty() const { return backlog() == -shuffle_rows_; }

    /// The row freed last, which is still in cache.
    Index reserve() {
        const Index row = free_.back();
        free_.pop_back(), ++writing_;
        return row;
    }

    /// The sample has been checked.
    void write(Index row, const Sample& sample) const {
        for (std::size_t field = 0; field < data->schema.size(); ++field) {
            const std::span<const std::byte> bytes = sample.part(data->schema, field).bytes();
            std::copy(bytes.begin(), bytes.end(), memory_->data() + row * offsets_.back() + offsets_[field]);
        }
    }

    void commit(Index row) {
        --writing_, states_[row] = {accepted_++};
        shuffling_.push_back(row);
        if (std::ssize(shuffling_) > shuffle_rows_) draw();
    }

    /// Empties the shuffle buffer, drops what is beyond a multiple of `keep`, and has a batch end after the last
    /// sample.
    void cut(Index keep) {
        while (!shuffling_.empty()) draw();
        while (queued_ % keep != 0) free_.push_back(queue_[place(--queued_)]);
        if (queued_ > 0 && !std::exchange(states_[queue_[place(queued_ - 1)]].ends_batch, true)) ++cuts_;
    }

    bool has_batch(Index batch_size) const { return queued_ >= batch_size || cuts_ > 0; }

    /// Writes the next batch's rows, and returns their count.
    Index take_batch(Index batch_size, Index* rows) {
        Index count = 0;
        for (bool ended = false; !ended && count < batch_size; ++count) {
            rows[count] = queue_[head_];
            head_ = place(1), --queued_;
            ended = states_[rows[count]].ends_batch;
            cuts_ -= ended ? 1 : 0;
        }
        return count;
    }

    /// Frees the rows, and leaves in their places how many samples were accepted before each.
    void release(std::span<Index> rows) {
        free_.insert(free_.end(), rows.rbegin(), rows.rend());
        for (Index& row : rows) row = states_[row].number;
    }

    Index accepted() const { return accepted_; }

    Body data;

private:
    struct RowState {
        Index number = 0;
        bool ends_batch = false;
    };

    Index place(Index after_head) const {
        const Index at = head_ + after_head;
        return at < std::ssize(queue_) ? at : at - std::ssize(queue_);
    }

    void draw() {
        if (shuffling_.size() > 1) std::swap(shuffling_[rng_.below(std::ssize(shuffling_))], shuffling_.back());
        queue_[place(queued_++)] = shuffling_.back();
        shuffling_.pop_back();
    }

    std::vector<Index> offsets_;
    std::shared_ptr<HostMemory> memory_;
    std::vector<RowState> states_;
    std::vector<Index> free_, shuffling_, queue_;
    Index shuffle_rows_, head_ = 0, queued_ = 0, cuts_ = 0, writing_ = 0, accepted_ = 0;
    Rng rng_;
};

} // namespace tensorloader::detail
