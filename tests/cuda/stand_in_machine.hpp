// The stand-in's state: its memory, and its queues of work.
#pragma once

#include "stand_in.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <deque>
#include <iterator>
#include <map>
#include <memory>
#include <random>
#include <utility>
#include <vector>

namespace stand_in {

/// Misuse that real hardware might let pass.
inline void require(bool condition, const char* rule) {
    if (condition) return;
    std::fprintf(stderr, "CUDA stand-in: %s\n", rule);
    std::abort();
}

/// Blocks end at a guard page and start as garbage. Freed addresses stay protected for good.
class Memory {
public:
    explicit Memory(bool on_device) : on_device_(on_device) {}

    void* allocate(std::size_t bytes, std::size_t limit) {
        if (bytes > limit - used) return nullptr;
        const std::size_t padded = (bytes + 63) / 64 * 64;
        const std::size_t length = (padded + page - 1) / page * page;
        auto* pages = static_cast<char*>(
            mmap(nullptr, length + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
        require(pages != MAP_FAILED && mprotect(pages, length, PROT_READ | PROT_WRITE) == 0, "out of address space");
        std::memset(pages, 0xa5,
                    std::min<std::size_t>(length, 1 << 20)); // Not all of cuBLAS's workspace, for each model.
        if (on_device_) mprotect(pages, length, PROT_NONE);
        used += bytes;
        return blocks_.emplace(pages + length - padded, Block{pages, length, bytes}).first->first;
    }

    void free(void* address) {
        const auto found = blocks_.find(static_cast<char*>(address));
        require(found != blocks_.end(), "freeing what was not allocated");
        const Block block = found->second;
        blocks_.erase(found);
        used -= block.bytes;
        require(mmap(block.pages, block.length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1,
                     0) != MAP_FAILED,
                "cannot free");
    }

    Allocation allocation_at(const void* address) const {
        const auto next = blocks_.upper_bound(static_cast<const char*>(address));
        if (next == blocks_.begin()) return {};
        const auto& [start, block] = *std::prev(next);
        if (static_cast<const char*>(address) >= start + block.bytes) return {};
        return {.start = start, .bytes = block.bytes, .pinned = !on_device_};
    }

    bool holds(const void* address, std::size_t bytes) const {
        const Allocation found = allocation_at(address);
        return found.bytes > 0 && static_cast<const char*>(address) + bytes <= found.start + found.bytes;
    }

    void protect(int access) const {
        for (const auto& block : blocks_) mprotect(block.second.pages, block.second.length, access);
    }

    long size() const { return static_cast<long>(blocks_.size()); }

    std::size_t used = 0;

private:
    struct Block {
        char* pages;
        std::size_t length;
        std::size_t bytes;
    };
    static constexpr std::size_t page = 4096;

    bool on_device_;
    std::map<char*, Block, std::less<>> blocks_;
};

struct Queue;

/// One record of an event.
struct Mark {
    std::shared_ptr<Queue> queue;
    bool reached = false;
    std::chrono::steady_clock::time_point time{};
};

struct Operation {
    std::function<void()> work{};
    std::shared_ptr<Mark> awaits{};
    std::shared_ptr<Mark> sets{};
};

struct Queue {
    int device = 0;
    bool is_callers = false;
    std::deque<Operation> operations{};
};

class Scheduler {
public:
    void add(const std::shared_ptr<Queue>& queue, Operation operation, bool before_last_work = false) {
        std::deque<Operation>& operations = queue->operations;
        if (operations.empty()) busy_.push_back(queue);
        const bool jumps = before_last_work && !operations.empty() && operations.back().work;
        operations.insert(operations.end() - (jumps ? 1 : 0), std::move(operation));
    }

    /// Runs what the mark depends on, and nothing else.
    void reach(const Mark& mark) {
        while (!mark.reached) run_next(mark.queue);
    }

    void drain(const std::shared_ptr<Queue>& queue) {
        while (!queue->operations.empty()) run_next(queue);
    }

    void drain_all() {
        while (!busy_.empty()) drain(std::shared_ptr(busy_.front())); // Draining erases the list's own pointer.
    }

    /// Runs a few operations that are free to run.
    void wander(std::mt19937_64& random) {
        while (!busy_.empty() && random() % 5 < 2) {
            const std::shared_ptr<Queue> queue = busy_[random() % busy_.size()];
            const Operation& next = queue->operations.front();
            if (!next.awaits || next.awaits->reached) run_next(queue);
        }
    }

    /// The device has failed, and its queued work is lost.
    void drop_work() {
        for (const auto& queue : busy_)
            for (Operation& operation : queue->operations) operation.work = nullptr;
    }

    /// Called before control goes back to host code.
    void close_memory() {
        if (std::exchange(open_, false)) device.protect(PROT_NONE);
    }

    Memory device{true};
    Memory pinned{false};

private:
    void run_next(const std::shared_ptr<Queue>& queue) {
        if (queue->operations.front().awaits) reach(*queue->operations.front().awaits);
        const Operation operation = std::move(queue->operations.front());
        queue->operations.pop_front();
        if (operation.work && !std::exchange(open_, true)) device.protect(PROT_READ | PROT_WRITE);
        if (operation.work) operation.work();
        if (operation.sets) {
            operation.sets->reached = true;
            operation.sets->time = std::chrono::steady_clock::now();
        }
        if (queue->operations.empty()) std::erase(busy_, queue);
    }

    std::vector<std::shared_ptr<Queue>> busy_;
    bool open_ = false;
};

} // namespace stand_in
