// What the host tells the kernel, and the function that launches it. All of this is plain data, so the kernel can be
// built by another compiler, and with other flags, than the code that launches it.
#pragma once

#include <tensorloader/arch/cuda/conversion.hpp>
#include <tensorloader/arch/cuda/divisor.hpp>
#include <tensorloader/arch/cuda/tiling.hpp>
#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/sampler/permutation.hpp>
#include <tensorloader/transform/geometry.hpp>

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

namespace tensorloader::detail::cuda {

/// A plan's Coefficients as the kernel reads them. An output is fma(x, a, b), in one of the two precisions.
struct alignas(16) DeviceCoefficients {
    float narrow_a;
    float narrow_b;
    std::uint64_t fill; ///< The value of crop padding, as bits of the output type.
    double a;
    double b;
};

/// What decides the arithmetic of a plan.
struct ElementRules {
    DType from;
    DType to;
    unsigned stored_bytes; ///< Of one element.
    unsigned output_bytes;
    bool arithmetic; ///< Whether values go through the fma, or are converted directly.
    bool wide;       ///< Whether the fma is in f64, not f32.
    bool one_hot;
};

/// One stage of one field, in one slot. The kernel reads a list of these from device memory.
struct StageTask {
    unsigned first_block = 0;          ///< Its blocks reach from this one to the next task's first.
    const std::byte* stored = nullptr; ///< In device memory. If it is null, the batch says where.
    Index output_offset = 0;           ///< Within the slot's device buffer.
    Index stored_row_bytes = 0;
    Index output_row_bytes = 0;

    Tiling tiling{};
    Divisor pixel_elements{}; ///< Consecutive output elements that are made from one stored pixel or label.
    Conversion conversion = Conversion::general;
    ElementRules rules{};
    Index first_coefficients = 0; ///< Within the list that all the loader's stages share.
    Divisor coefficient_count{};
    Divisor coefficient_stride{}; ///< Consecutive output elements that share their coefficients.
    Geometry geometry{};
};

/// Which stored row each row of the batch is.
struct RowMap {
    enum class Kind {
        consecutive, ///< The stored rows from `first` on.
        listed,      ///< `indices` has a stored row for each row of the batch.
        shuffled     ///< `permutation` maps a row's position in the epoch to its stored row.
    };

    Kind kind = Kind::consecutive;
    Index first = 0;
    const Index* indices = nullptr; ///< In pinned memory.
    Permutation permutation{1, 0};
};

/// What changes from one batch to the next.
struct BatchTask {
    Index valid = 0; ///< The rows that hold samples. The rest are padding, and become zeros.
    Index size = 0;
    Index first_position = 0;
    Key key = 0; ///< With a row's position, it decides that row's crops and flips.
    RowMap rows{};
    const std::byte* stored = nullptr; ///< For a task whose rows lie elsewhere in each batch.
};

/// The stages that one launch makes in one slot. The pointers are to device memory.
struct Launch {
    const StageTask* tasks = nullptr;
    unsigned task_count = 0;
    unsigned blocks = 0;
    const DeviceCoefficients* coefficients = nullptr;
    std::byte* slot = nullptr;
};

/// Spreads sequences that lie end to end over rows of one width. Its sizes count units of `unit_bytes`, which one
/// thread copies.
struct PadTask {
    const std::byte* values = nullptr; ///< If it is null, every unit of data is 1, as in a mask.
    const std::int32_t* offsets = nullptr;
    const std::byte* padding = nullptr; ///< One entry. If it is null, the padding is zeros.
    std::byte* output = nullptr;
    Index rows = 0;
    Index row_units = 0;
    Index entry_units = 1;
    unsigned unit_bytes = 1;
    bool left = false;
};

/// These queue the kernels. kernel.cuh defines them, in the program itself or in the library cuda_compiled.
cudaError_t launch_expand(const Launch& launch, const BatchTask& batch, cudaStream_t stream);
cudaError_t launch_pad(const PadTask& task, cudaStream_t stream);

/// The bits of `value` as the type `to`.
template <Element From> TENSORLOADER_HOST_DEVICE std::uint64_t convert_to_bits(DType to, From value) {
    switch (to) {
    case DType::u8: return convert<std::uint8_t>(value);
    case DType::i8: return static_cast<std::uint8_t>(convert<std::int8_t>(value));
    case DType::u16: return convert<std::uint16_t>(value);
    case DType::i16: return static_cast<std::uint16_t>(convert<std::int16_t>(value));
    case DType::u32: return convert<std::uint32_t>(value);
    case DType::i32: return static_cast<std::uint32_t>(convert<std::int32_t>(value));
    case DType::u64: return convert<std::uint64_t>(value);
    case DType::i64: return static_cast<std::uint64_t>(convert<std::int64_t>(value));
    case DType::f16: return convert<float16>(value).bits;
    case DType::bf16: return convert<bfloat16>(value).bits;
    case DType::f32: return bits_as<std::uint32_t>(convert<float>(value));
    default: return bits_as<std::uint64_t>(convert<double>(value));
    }
}

} // namespace tensorloader::detail::cuda
