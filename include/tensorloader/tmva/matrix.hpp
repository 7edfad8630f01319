// A source matrix for those without ROOT or Eigen.
#pragma once

#include <tensorloader/tmva/common.hpp>

#include <cstddef>
#include <tuple>
#include <vector>

namespace tensorloader::tmva {

/// Row-major doubles that start as zeros. It is not named TMatrixT, which would clash with ROOT's global name.
class Matrix {
public:
    Matrix() = default;
    Matrix(std::size_t rows, std::size_t columns) try : rows_(rows), columns_(columns) {
        if (detail::capped_product(detail::capped_product(rows, columns), sizeof(double)) > detail::max_bytes)
            detail::fail({"a matrix of ", rows, " x ", columns, " is over the limit of 64 GiB."});
        values_.resize(rows * columns);
    } catch (...) {
        detail::rethrow_as_error("tmva::Matrix");
    }

    /// A matrix that was moved from has lost its values, and so has no rows.
    std::size_t GetNrows() const { return values_.size() == rows_ * columns_ ? rows_ : 0; }
    std::size_t GetNcols() const { return columns_; }
    std::size_t GetNoElements() const { return values_.size(); }
    double* GetMatrixArray() { return values_.data(); }
    const double* GetMatrixArray() const { return values_.data(); }

    double& operator()(std::size_t row, std::size_t column) { return values_[offset(row, column)]; }
    double operator()(std::size_t row, std::size_t column) const { return values_[offset(row, column)]; }

private:
    std::size_t offset(std::size_t row, std::size_t column) const {
        detail::check_element(row, column, GetNrows(), columns_);
        return row * columns_ + column;
    }

    std::size_t rows_ = 0;
    std::size_t columns_ = 0;
    std::vector<double> values_;
};

/// The inputs, the outputs (N x K) and the weights (N x 1).
using TensorInput = std::tuple<const std::vector<Matrix>&, const Matrix&, const Matrix&>;

} // namespace tensorloader::tmva
