// The counts, for kernels whose counts can be worked out on paper.
#include "cuda/ptx/counts.hpp"
#include "harness.hpp"
#include "library.hpp"

namespace {

/// With the load of its parameter, thread t runs 3 instructions, then 4 in each of t + 1 rounds, and then 6.
const std::string uneven_loop = R"(
    .local .align 4 .b8 depot[24];
    .reg .b32 t, round, a, b;
    .reg .pred p;
    mov.u32 t, %tid.x;
    mov.u32 round, 0;
again:
    ld.global.u32 a, [data];
    add.u32 round, round, 1;
    setp.le.u32 p, round, t;
    @p bra again;
    st.local.u32 [depot], a;
    ld.local.u32 b, [depot];
    bar.sync 0;
    setp.lt.u32 p, t, 3;
    @p st.global.v2.u32 [data+8], {a, b};
    ret;
)";

} // namespace

TEST_CASE("the counts of a loop whose length depends on the thread") {
    const DeviceArray<int> data(4);
    const void* kernel = kernel_with(uneven_loop);
    ptx::reset_counts();
    REQUIRE(run(kernel, 2, 40, data.data()).empty());
    REQUIRE(run(kernel, 1, 40, data.data()).empty());
    REQUIRE(ptx::counts().size() == 1);

    constexpr int blocks = 3;
    constexpr int rounds = 40 * 41 / 2;
    const ptx::KernelCounts counts = ptx::counts().front();
    CHECK(counts.name == "written");
    CHECK(counts.launches == 2);
    CHECK(counts.threads == blocks * 40);
    CHECK(counts.instructions == blocks * (40 * 9 + rounds * 4));
    // The slowest thread of the first warp makes 32 rounds, and that of the second, which is partly empty, makes 40.
    CHECK(counts.issued == blocks * 32 * ((9 + 32 * 4) + (9 + 40 * 4)));
    CHECK(counts.global_bytes_loaded == blocks * rounds * 4);
    CHECK(counts.global_stores == blocks * 3);
    CHECK(counts.global_bytes_stored == blocks * 3 * 8);
    CHECK(counts.local_bytes == 24);

    ptx::reset_counts();
    CHECK(ptx::counts().empty());
}

TEST_CASE("the kernels of a static library run, and are counted under their demangled names") {
    const DeviceArray<int> values(counting_from(0, 3));
    ptx::reset_counts();
    increment_and_double(values.data(), 3);
    CHECK(values.values() == std::vector{2, 4, 6});

    const std::vector<ptx::KernelCounts> counts = ptx::counts();
    REQUIRE(counts.size() == 2);
    CHECK(counts[0].name == "void increment<int>(int*)");
    check_mentions(counts[1].name, {"double_each(int*)"});
    CHECK(counts[1].global_bytes_loaded == 3 * sizeof(int));
    CHECK(counts[1].local_bytes == 0);
    // All threads take the same way, and fill 3 of the warp's 32 places.
    CHECK(counts[1].issued * 3 == counts[1].instructions * 32);
}
