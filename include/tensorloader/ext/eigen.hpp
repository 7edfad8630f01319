// Batches as Eigen's matrices, and its matrices as datasets. Needs Eigen 3.4.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/shape.hpp>
#include <tensorloader/core/tensor_view.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/strided.hpp>
#include <tensorloader/loader/batch.hpp>

#include <Eigen/Core>

#include <concepts>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace tensorloader {

/// A row-major view with a row for each sample. It is read-only if T is const.
template <Element T>
using EigenView = Eigen::Map<
    std::conditional_t<std::is_const_v<T>,
                       const Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>,
                       Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>,
    Eigen::Aligned64>;

/// Views a field without a copy, with each sample flattened, or each entry of a variable field that is not padded. Like
/// `batch.get`, the view is valid only while the batch lives. The constraint refuses batches on a GPU.
template <Element T, Architecture Arch>
EigenView<T>
to_eigen(const Batch<Arch>& batch,
         std::string_view name) requires std::same_as<typename Batch<Arch>::template View<T>, TensorView<T>> {
    const TensorView<T> view = batch.template get<T>(name);
    return {view.data(), view.shape()[0], detail::without_first_axis(view.shape()).elements()};
}

/// The view would outlive the lease. Give the batch a name first.
template <Element T, Architecture Arch>
EigenView<T> to_eigen(const Batch<Arch>&& batch, std::string_view name) = delete;

namespace detail {

template <class T>
concept EigenDense = std::derived_from<T, Eigen::DenseBase<T>> && Element<typename T::Scalar>;

template <class T> inline constexpr bool is_eigen_map = false;
template <class Plain, int options, class Stride>
inline constexpr bool is_eigen_map<Eigen::Map<Plain, options, Stride>> = true;

/// `owner` keeps the matrix alive, or is null if the matrix is borrowed.
template <EigenDense Matrix>
AnyDataset eigen_dataset(const Matrix& matrix, std::string name, std::shared_ptr<const void> owner) {
    const Shape shape = Matrix::ColsAtCompileTime == 1 ? Shape{matrix.rows()} : Shape{matrix.rows(), matrix.cols()};
    Strided array(matrix.data(), dtype_of<typename Matrix::Scalar>, shape);
    array.strides[0] = matrix.rowStride();
    array.strides[1] = matrix.colStride();
    return array.dataset(std::move(name), "", std::move(owner));
}

} // namespace detail

/// A dataset of one field, with a sample in each row: a scalar for a column vector. A row-major lvalue or Map is
/// borrowed, and must outlive every loader over it, unchanged. Any other matrix or expression is moved or copied once.
template <class Given>
AnyDataset from_eigen(Given&& matrix, std::string name) requires detail::EigenDense<std::remove_cvref_t<Given>> {
    using Matrix = std::remove_cvref_t<Given>;
    constexpr bool has_storage = (Matrix::Flags & Eigen::DirectAccessBit) != 0;
    constexpr bool lies_in_rows = Matrix::IsRowMajor || Matrix::IsVectorAtCompileTime;
    // A temporary block or transpose may refer to a temporary matrix, so a Map is the only temporary that is borrowed.
    constexpr bool outlives_call = std::is_lvalue_reference_v<Given> || detail::is_eigen_map<Matrix>;
    if constexpr (has_storage && lies_in_rows && outlives_call) {
        return detail::eigen_dataset(matrix, std::move(name), nullptr);
    } else {
        const auto owned = std::make_shared<const typename Matrix::PlainObject>(std::forward<Given>(matrix));
        return detail::eigen_dataset(*owned, std::move(name), owned);
    }
}

} // namespace tensorloader
