// Kernels that nvcc compiled must give what the host computes from the same C++.
#include "harness.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <random>

namespace {

constexpr int block_size = 256;
constexpr int blocks = 256;
constexpr int samples = block_size * blocks;

using Word = std::uint64_t;

struct Results {
    Word words[16];
};

template <class Function> __global__ void for_each_pair(const Word* inputs, Results* results) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    results[i] = Function{}(inputs[i], inputs[samples - 1 - i], i);
}

/// The inputs are random, and of every magnitude with either sign.
template <class Function> void check_against_host() {
    std::mt19937_64 random(1);
    std::vector<Word> inputs(samples);
    for (Word& input : inputs) {
        const auto value = static_cast<std::int64_t>(random());
        input = value >> random() % 64;
    }
    const DeviceArray<Word> on_device(inputs);
    const DeviceArray<Results> results(samples);
    REQUIRE(run(for_each_pair<Function>, blocks, block_size, on_device.data(), results.data()) == std::string());

    const std::vector<Results> actual = results.values();
    for (unsigned i = 0; i < samples; ++i) {
        const Results expected = Function{}(inputs[i], inputs[samples - 1 - i], i);
        for (std::size_t k = 0; k < std::size(expected.words); ++k) {
            INFO("result " << k << " of sample " << i);
            REQUIRE(actual[i].words[k] == expected.words[k]);
        }
    }
}

template <class To, class From> __host__ __device__ To reinterpreted(From from) {
    To to{};
    memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof to);
    return to;
}

/// The payload of a NaN differs between processors, so all count as the same.
__host__ __device__ Word word_of(double value) { return std::isnan(value) ? 1 : reinterpreted<Word>(value); }

template <class T> struct Integers {
    __host__ __device__ Results operator()(Word x, Word y, unsigned i) const {
        const auto a = static_cast<T>(x);
        const auto b = static_cast<T>(y);
        const auto divisor = static_cast<T>(b == 0 || b == static_cast<T>(-1) ? 3 : b);
        const unsigned shift = i % (8 * sizeof(T));
        const auto low = static_cast<std::uint32_t>(x);
        return {{Word(a) + Word(b), Word(a) * Word(b) + i, Word(a / divisor), Word(a % divisor), Word(a / 7),
                 Word(a >> shift), Word(T(x << shift)), Word(a < b ? a : b), Word(a > b ? a : b), Word(T(a ^ ~b)),
                 Word(a >> 3 & 0x1f), Word(std::int8_t(a >> 8)), Word(low << 7 | low >> 25), Word(a <= b && i % 3 == 0),
                 word_of(static_cast<float>(a)), word_of(static_cast<double>(a))}};
    }
};

template <class T> struct Floats {
    __host__ __device__ Results operator()(Word x, Word y, unsigned i) const {
        const auto a = reinterpreted<T>(x);
        const auto b = reinterpreted<T>(y);
        const T small = static_cast<T>(static_cast<std::int16_t>(i)) / 8;
        return {{word_of(a + b), word_of(a - b), word_of(a * b), word_of(a / b), word_of(std::fma(a, b, small)),
                 word_of(std::sqrt(a)), word_of(std::fabs(a)), word_of(std::floor(small)), word_of(std::ceil(small)),
                 word_of(std::rint(small)), word_of(static_cast<float>(a)), Word(static_cast<int>(small)), Word(a < b),
                 Word(!(a >= b)), Word(a != b), word_of(std::copysign(small, a))}};
    }
};

/// On the host, the toolkit's headers do these conversions with integers. `i` takes every value of 16 bits.
struct Halves {
    template <class Half> __host__ __device__ static Word bits(Half half) { return reinterpreted<std::uint16_t>(half); }

    __host__ __device__ Results operator()(Word x, Word y, unsigned i) const {
        const auto half = reinterpreted<__half>(static_cast<std::uint16_t>(i));
        const auto bfloat = reinterpreted<__nv_bfloat16>(static_cast<std::uint16_t>(i));
        // It has every sign and exponent, and its last three bits make ties and near ties for both formats.
        const auto a = reinterpreted<float>(i << 16 | (y & 0xf003));
        const auto b = reinterpreted<float>(x);
        return {{word_of(__half2float(half)), word_of(__bfloat162float(bfloat)), bits(__float2half_rn(a)),
                 bits(__float2half_rz(a)), bits(__float2half_rd(a)), bits(__float2half_ru(a)), bits(__float2half_rn(b)),
                 bits(__float2bfloat16_rn(a)), bits(__float2bfloat16_rz(a)), bits(__float2bfloat16_rn(b)),
                 bits(__double2half(a)), bits(__double2bfloat16(reinterpreted<double>(x))),
                 reinterpreted<std::uint32_t>(__floats2half2_rn(a, b)),
                 reinterpreted<std::uint32_t>(__floats2bfloat162_rn(a, b)), Word(__half2int_rz(half)),
                 bits(__int2half_rn(static_cast<int>(x)))}};
    }
};

__global__ void elementary_functions(float x, double* results) {
    results[0] = std::exp(x);
    results[1] = std::log(x);
    results[2] = std::tanh(x);
    results[3] = std::sin(x);
    results[4] = std::pow(x, 1.5F);
    results[5] = std::exp(double{x});
    results[6] = std::log(double{x});
}

struct Table {
    int entries[8];
};

__constant__ int primes[4] = {2, 3, 5, 7};

/// It is not inlined, so its load has a generic address.
__device__ __attribute__((noinline)) int entry_of(const int* entries, int index) { return entries[index]; }

__global__ void read_every_space(const __grid_constant__ Table table, int* data, int index) {
    static const int squares[4] = {0, 1, 4, 9};
    __shared__ int shared[4];
    int local[4];
    for (int i = 0; i < 4; ++i) {
        shared[i] = 20 + i;
        local[i] = 30 + i;
    }
    data[0] = entry_of(data, index);
    data[1] = entry_of(shared, index);
    data[2] = entry_of(local, index);
    data[3] = entry_of(table.entries, index);
    data[4] = entry_of(primes, index);
    data[5] = entry_of(squares, index);
    data[6] = table.entries[index + 4] + primes[index - 1] + squares[index - 1];
}

__global__ void __launch_bounds__(block_size, 2) sum_blocks(const int4* values, int* sums) {
    __shared__ int4 partial[block_size];
    partial[threadIdx.x] = __ldg(&values[blockIdx.x * block_size + threadIdx.x]);
    for (unsigned half = block_size / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x >= half) continue;
        const int4 a = partial[threadIdx.x];
        const int4 b = partial[threadIdx.x + half];
        partial[threadIdx.x] = {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
    }
    if (threadIdx.x == 0) sums[blockIdx.x] = partial[0].x + partial[0].y + partial[0].z + partial[0].w;
}

__global__ void number_threads(int* numbers) {
    const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    const unsigned number = block * blockDim.x * blockDim.y * blockDim.z + thread;
    numbers[number] += static_cast<int>(number) + 1;
}

} // namespace

TEST_CASE_TEMPLATE("integer expressions agree with the host", T, std::int16_t, std::int32_t, std::uint32_t,
                   std::int64_t, std::uint64_t) {
    check_against_host<Integers<T>>();
}

TEST_CASE_TEMPLATE("float expressions agree with the host", T, float, double) { check_against_host<Floats<T>>(); }

TEST_CASE("conversions of f16 and bf16 agree with the host") { check_against_host<Halves>(); }

TEST_CASE("the toolkit's elementary functions are close to the host's") {
    const DeviceArray<double> results(7);
    for (const double x : {0.125, 0.75, 3.0, 40.0}) {
        REQUIRE(run(elementary_functions, 1, 1, static_cast<float>(x), results.data()) == std::string());
        const std::array expected{std::exp(x),      std::log(x), std::tanh(x), std::sin(x),
                                  std::pow(x, 1.5), std::exp(x), std::log(x)};
        for (std::size_t i = 0; i < expected.size(); ++i)
            CHECK(results.values()[i] == doctest::Approx(expected[i]).epsilon(i < 5 ? 1e-6 : 1e-15));
    }
}

TEST_CASE("a generic address reaches every space, and is checked there") {
    const Table table{{40, 41, 42, 43, 44, 45, 46, 47}};
    const DeviceArray<int> data(counting_from(10, 7));
    REQUIRE(run(read_every_space, 1, 1, table, data.data(), 3) == std::string());
    CHECK(data.values() == std::vector{13, 23, 33, 43, 7, 9, 47 + 5 + 4});
    check_mentions(run(read_every_space, 1, 1, table, data.data(), 4), {"out of bounds", "shared", "`ld.u32"});
}

TEST_CASE("a block adds up its values in shared memory, with a barrier in a loop") {
    constexpr int per_block = 4 * block_size;
    const DeviceArray<int> values(counting_from(0, 2 * per_block));
    const DeviceArray<int> sums(2);
    REQUIRE(run(sum_blocks, 2, block_size, values.data(), sums.data()) == std::string());
    constexpr int first_sum = per_block * (per_block - 1) / 2;
    CHECK(sums.values() == std::vector{first_sum, first_sum + per_block * per_block});
}

TEST_CASE("each thread of a launch in three dimensions runs once") {
    constexpr int count = (2 * 3 * 4) * (5 * 3 * 2);
    const DeviceArray<int> numbers(count);
    REQUIRE(run(number_threads, dim3(2, 3, 4), dim3(5, 3, 2), numbers.data()) == std::string());
    CHECK(numbers.values() == counting_from(1, count));
}
