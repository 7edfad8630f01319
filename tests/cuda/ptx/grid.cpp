#include "grid.hpp"

#include "counts.hpp"
#include "fault.hpp"
#include "memory.hpp"
#include "tokens.hpp"

#include <algorithm>

namespace ptx {
namespace {

constexpr std::size_t warp_size = 32;

std::size_t volume(dim3 size) { return std::size_t{size.x} * size.y * size.z; }

/// The coordinates of a thread or block, where x changes fastest.
dim3 coordinates(std::size_t index, dim3 size) {
    return dim3(index % size.x, index / size.x % size.y, index / size.x / size.y);
}

std::string text_of(const Kernel& kernel, const Instruction* instruction) {
    return in_quotes(kernel.texts[instruction - kernel.code.data()]);
}

Slot indexed_label(const Kernel& kernel, const Instruction& branch, const Thread& thread) {
    const auto index = thread.get<std::uint32_t>(branch.operands[0]);
    const std::vector<Slot>& table = kernel.branch_tables.at(thread.get(branch.operands[1]));
    if (index >= table.size()) throw Fault("the branch has no target " + std::to_string(index));
    return table[index];
}

/// Runs a thread until it ends or reaches a barrier. Returns where it goes on, or null if it has ended.
template <bool counting> const Instruction* run_thread(const Kernel& kernel, Thread& thread) {
    const Instruction* const code = kernel.code.data();
    const Instruction* at = thread.next;
    try {
        while (true) {
            if constexpr (counting) ++thread.executions[at - code];
            if (thread.get<bool>(at->guard) != at->runs_if) {
                ++at;
            } else if (at->flow == Flow::onward) {
                at->execute(*at, thread);
                ++at;
            } else if (at->flow == Flow::branch) {
                at = code + thread.get(at->operands[0]);
            } else if (at->flow == Flow::indexed_branch) {
                at = code + thread.get(indexed_label(kernel, *at, thread));
            } else {
                return at->flow == Flow::barrier ? at + 1 : nullptr;
            }
        }
    } catch (const Fault& fault) {
        throw Fault(fault.what() + (", in " + text_of(kernel, at)));
    }
}

class Grid {
public:
    Grid(const Kernel& kernel, const Launch& launch, std::vector<Thread>& threads)
        : kernel_(kernel), launch_(launch), threads_(threads), memory_(kernel, launch.read_only),
          block_size_(volume(launch.block)) {
        // Without a barrier each thread ends before the next starts, so one set of registers serves them all.
        const std::size_t needed = kernel.has_barrier ? block_size_ : 1;
        while (threads_.size() < needed) threads_.emplace_back().registers = kernel.initial_registers;
    }

    void run() {
        for (block_ = 0; block_ < volume(launch_.grid); ++block_) run_block();
        if (counting_) count_launch();
    }

private:
    Thread& thread_at(std::size_t index) { return threads_[kernel_.has_barrier ? index : 0]; }

    /// A GPU promises no order. The blocks take the two directions in turn, because either hides some missing barriers.
    std::size_t thread_in_turn(std::size_t turn) const { return block_ % 2 == 0 ? block_size_ - 1 - turn : turn; }

    void run_block() {
        memory_.start_block();
        if (counting_) warp_executions_.assign((block_size_ + warp_size - 1) / warp_size * kernel_.code.size(), 0);
        for (std::size_t turn = 0; turn < block_size_; ++turn) {
            start(thread_in_turn(turn));
            advance(thread_in_turn(turn));
        }
        while (kernel_.has_barrier && waits_at_barrier())
            for (std::size_t turn = 0; turn < block_size_; ++turn) advance(thread_in_turn(turn));
        for (const std::uint64_t executions : warp_executions_) counts_.issued += executions * warp_size;
    }

    void start(std::size_t index) {
        Thread& thread = thread_at(index);
        thread.memory = &memory_;
        thread.next = kernel_.code.data();
        thread.own_storage.assign(kernel_.own_bytes, unwritten);
        if (counting_) thread.executions.assign(kernel_.code.size(), 0);

        const std::array<dim3, special_registers.size()> values{coordinates(index, launch_.block), launch_.block,
                                                                coordinates(block_, launch_.grid), launch_.grid};
        Slot slot = 0;
        for (const dim3& value : values) {
            thread.set(slot, value.x);
            thread.set(slot + 1, value.y);
            thread.set(slot + 2, value.z);
            slot += 3;
        }
    }

    void advance(std::size_t index) {
        Thread& thread = thread_at(index);
        try {
            thread.next = counting_ ? run_thread<true>(kernel_, thread) : run_thread<false>(kernel_, thread);
        } catch (const Fault& fault) {
            throw Fault(fault.what() +
                        (", in thread " + std::to_string(index) + " of block " + std::to_string(block_)));
        }
        if (counting_ && thread.next == nullptr) count_thread(index);
    }

    /// Returns true if all threads wait at one barrier, and false if all have ended. Anything else is a fault.
    bool waits_at_barrier() const {
        const auto first = threads_.begin();
        const auto end = first + static_cast<std::ptrdiff_t>(block_size_);
        const auto waiting = std::find_if(first, end, [](const Thread& thread) { return thread.next != nullptr; });
        if (waiting == end) return false;

        const std::size_t arrived =
            std::count_if(first, end, [&](const Thread& thread) { return thread.next == waiting->next; });
        if (arrived == block_size_) return true;
        throw Fault("only " + std::to_string(arrived) + " of the " + std::to_string(block_size_) +
                    " threads of block " + std::to_string(block_) + " reached the barrier " +
                    text_of(kernel_, waiting->next - 1));
    }

    void count_thread(std::size_t index) {
        const std::vector<std::uint64_t>& executions = thread_at(index).executions;
        std::uint64_t* of_warp = &warp_executions_[index / warp_size * executions.size()];
        for (std::size_t i = 0; i < executions.size(); ++i) {
            counts_.instructions += executions[i];
            of_warp[i] = std::max(of_warp[i], executions[i]);
        }
    }

    void count_launch() {
        counts_.name = kernel_.name;
        counts_.launches = 1;
        counts_.threads = volume(launch_.grid) * block_size_;
        counts_.global_bytes_loaded = memory_.traffic().loaded_bytes;
        counts_.global_bytes_stored = memory_.traffic().stored_bytes;
        counts_.global_stores = memory_.traffic().stores;
        for (const Variable& variable : kernel_.variables)
            if (variable.space == Space::local) counts_.local_bytes += variable.bytes;
        add_counts(counts_);
    }

    const Kernel& kernel_;
    const Launch& launch_;
    std::vector<Thread>& threads_;
    Memory memory_;
    std::size_t block_size_;
    std::size_t block_ = 0;

    bool counting_ = is_counting();
    KernelCounts counts_;
    /// For each warp of the block and each instruction, the most often that one of the warp's threads reached it.
    std::vector<std::uint64_t> warp_executions_;
};

} // namespace

void run_grid(const Kernel& kernel, const Launch& launch, std::vector<Thread>& threads) {
    Grid(kernel, launch, threads).run();
}

} // namespace ptx
