// A batch's input: a list of matrices as in ROOT 6.18, and one tensor as in ROOT 6.40.
#pragma once

#include <tensorloader/tmva/batch_layout.hpp>
#include <tensorloader/tmva/batch_matrix.hpp>
#include <tensorloader/tmva/buffer.hpp>
#include <tensorloader/tmva/common.hpp>

#include <cstddef>
#include <memory>
#include <mutex>
#include <type_traits>
#include <vector>

namespace tensorloader::tmva::detail {

/// A shallow handle, like its matrices. Subscripts are checked.
template <Scalar T, class Access> class BatchTensor {
public:
    using Scalar_t = T;
    using Shape_t = Extents;
    using Matrix_t = BatchMatrix<T, Access>;
    using Reference_t = std::invoke_result_t<Access, T*>;

    BatchTensor() = default;
    BatchTensor(const Buffer<T, Access>& buffer, const BatchLayout& layout)
        : buffer_(buffer), depth_(layout.depth), height_(layout.height), width_(layout.width) {
        shared_->shape = layout.dense ? Extents{height_, width_} : Extents{height_, width_, depth_};
    }

    // Moving a handle copies it. A real move would leave a tensor without a shape.
    BatchTensor(const BatchTensor&) = default;
    BatchTensor& operator=(const BatchTensor&) = default;

    // The input as a list of matrices, as in ROOT 6.18.

    /// The number of matrices.
    std::size_t size() const { return depth_; }
    Matrix_t& operator[](std::size_t matrix) const { return matrices()[checked_index(matrix)]; }
    Matrix_t* begin() const { return matrices().data(); }
    Matrix_t* end() const { return begin() + matrices().size(); }
    operator std::vector<Matrix_t>&() const { return matrices(); }

    // The input as one tensor, as in ROOT 6.40.

    /// {B, w} when dense, and {c, h * w, B} otherwise.
    const Shape_t& GetShape() const { return shared_->shape; }
    /// The number of elements.
    std::size_t GetSize() const { return buffer_.size(); }
    std::size_t GetNoElements() const { return buffer_.size(); }
    T* GetRawDataPointer() const { return buffer_.data(); }
    T* GetDataPointer() const { return buffer_.data(); }
    T* GetData() const { return buffer_.data(); }
    const Buffer<T, Access>& GetDeviceBuffer() const { return buffer_; }

    /// The only matrix of a dense batch.
    Matrix_t GetMatrix() const {
        check_single_matrix();
        return Matrix_t(buffer_, height_, width_);
    }

    /// An element of a dense batch.
    Reference_t operator()(std::size_t sample, std::size_t column) const {
        check_single_matrix();
        return (*this)(0, sample, column);
    }

    Reference_t operator()(std::size_t matrix, std::size_t row, std::size_t column) const {
        check_element(row, column, height_, width_);
        return buffer_[(checked_index(matrix) * width_ + column) * height_ + row];
    }

private:
    /// What the copies of a handle share beside the elements. They may be in different threads.
    struct SharedViews {
        Shape_t shape;
        std::once_flag matrices_made;
        std::vector<Matrix_t> matrices;
    };

    /// The list is made on first use, so that those who want one tensor do not pay for a handle a sample.
    std::vector<Matrix_t>& matrices() const {
        std::call_once(shared_->matrices_made, [this] {
            const std::size_t size = height_ * width_;
            shared_->matrices.reserve(depth_);
            for (std::size_t k = 0; k < depth_; ++k)
                shared_->matrices.emplace_back(buffer_.GetSubBuffer(k * size, size), height_, width_);
        });
        return shared_->matrices;
    }

    std::size_t checked_index(std::size_t matrix) const {
        if (matrix >= depth_) fail({"the input has ", depth_, " matrices, and so no matrix ", matrix, "."});
        return matrix;
    }

    void check_single_matrix() const {
        if (depth_ != 1) fail({"the input has ", depth_, " matrices, not one. Use (sample, row, column) or [sample]."});
    }

    Buffer<T, Access> buffer_;
    std::size_t depth_ = 0;
    std::size_t height_ = 0;
    std::size_t width_ = 0;
    std::shared_ptr<SharedViews> shared_ = std::make_shared<SharedViews>();
};

} // namespace tensorloader::tmva::detail
