// A column-major matrix in a batch.
#pragma once

#include <tensorloader/tmva/buffer.hpp>
#include <tensorloader/tmva/common.hpp>

#include <cstddef>
#include <type_traits>

namespace tensorloader::tmva::detail {

/// A shallow handle: copies share the elements, and keep their batch from being overwritten.
template <Scalar T, class Access> class BatchMatrix {
public:
    using Scalar_t = T;

    BatchMatrix() = default;
    BatchMatrix(const Buffer<T, Access>& buffer, std::size_t rows, std::size_t columns)
        : buffer_(buffer.GetSubBuffer(0, capped_product(rows, columns))), rows_(rows), columns_(columns) {}

    std::size_t GetNrows() const { return rows_; }
    std::size_t GetNcols() const { return columns_; }
    std::size_t GetNoElements() const { return buffer_.size(); }
    std::size_t GetSize() const { return buffer_.size(); }
    T* GetRawDataPointer() const { return buffer_.data(); }
    /// ROOT's CUDA classes have this name for it.
    T* GetDataPointer() const { return buffer_.data(); }
    const Buffer<T, Access>& GetDeviceBuffer() const { return buffer_; }

    /// Throws if the element is outside the matrix.
    auto operator()(std::size_t row, std::size_t column) const -> std::invoke_result_t<Access, T*> {
        check_element(row, column, rows_, columns_);
        return buffer_[column * rows_ + row];
    }

private:
    Buffer<T, Access> buffer_;
    std::size_t rows_ = 0;
    std::size_t columns_ = 0;
};

} // namespace tensorloader::tmva::detail
