// Runs the threads of a kernel that the host compiler built, one after another.
#include "shim.hpp"
#include "stand_in_machine.hpp"

namespace stand_in {
namespace {

/// A thread that reaches the barrier runs the threads after it from inside that call. So every thread has arrived
/// before the first goes on, and no thread needs a stack of its own. This allows one barrier in a kernel.
class Block {
public:
    explicit Block(const std::function<void()>& thread) : thread_(thread) {}

    void run() {
        run_remaining_threads();
        require(arrived_ == 0 || arrived_ == blockDim.x, "only some threads of a block reached its barrier");
    }

    void barrier() {
        require(arrived_ < blockDim.x, "a second barrier in one kernel is not modelled");
        ++arrived_;
        const unsigned own_index = threadIdx.x;
        run_remaining_threads();
        threadIdx.x = own_index;
    }

private:
    void run_remaining_threads() {
        while (started_ < blockDim.x) {
            threadIdx.x = started_;
            ++started_;
            thread_();
        }
    }

    const std::function<void()>& thread_;
    unsigned started_ = 0;
    unsigned arrived_ = 0;
};

thread_local Block* running_block = nullptr;

} // namespace

cudaError_t queue_kernel(const cudaLaunchConfig_t& config, std::function<void()> thread) {
    require(config.gridDim.y * config.gridDim.z * config.blockDim.y * config.blockDim.z == 1,
            "grids and blocks of several dimensions are not modelled");
    return queue_grid(config, [grid = config.gridDim, size = config.blockDim, thread = std::move(thread)] {
        gridDim = grid;
        blockDim = size;
        for (blockIdx.x = 0; blockIdx.x < grid.x; ++blockIdx.x) {
            Block block(thread);
            running_block = &block;
            block.run();
        }
    });
}

void barrier() { running_block->barrier(); }

} // namespace stand_in
