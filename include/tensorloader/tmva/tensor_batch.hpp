// One batch of a TTensorDataLoader, and the iterator over an epoch of them.
#pragma once

#include <tensorloader/tmva/architectures.hpp>

#include <cstddef>
#include <iterator>
#include <optional>

namespace tensorloader::tmva {

/// A shallow handle. Its memory is not rewritten while it, or any matrix from it, lives, and it may outlive the loader.
template <TensorArchitecture Architecture_t> class TTensorBatch {
public:
    using Matrix_t = typename Architecture_t::Matrix_t;
    using Tensor_t = typename Architecture_t::Tensor_t;

    TTensorBatch(const Tensor_t& input, const Matrix_t& output, const Matrix_t& weights)
        : input_(input), output_(output), weights_(weights) {}

    // A temporary batch returns its handles by value, because references to them would dangle.

    Tensor_t& GetInput() & { return input_; }
    const Tensor_t& GetInput() const& { return input_; }
    Tensor_t GetInput() && { return input_; }

    /// A row for each sample, and a column for each output.
    Matrix_t& GetOutput() & { return output_; }
    const Matrix_t& GetOutput() const& { return output_; }
    Matrix_t GetOutput() && { return output_; }

    /// A row for each sample, and one column.
    Matrix_t& GetWeights() & { return weights_; }
    const Matrix_t& GetWeights() const& { return weights_; }
    Matrix_t GetWeights() && { return weights_; }

private:
    Tensor_t input_;
    Matrix_t output_;
    Matrix_t weights_;
};

template <class Data_t, TensorArchitecture Architecture_t> class TTensorDataLoader;

/// Counts an epoch's batches. The first `*` at each place takes the loader's next batch; `++` alone takes none.
template <class Data_t, TensorArchitecture Architecture_t> class TTensorBatchIterator {
public:
    using iterator_category = std::input_iterator_tag;
    using value_type = TTensorBatch<Architecture_t>;
    using difference_type = std::ptrdiff_t;
    using reference = value_type;
    using pointer = value_type*;

    TTensorBatchIterator() = default;
    TTensorBatchIterator(TTensorDataLoader<Data_t, Architecture_t>& loader, std::size_t place = 0)
        : loader_(&loader), place_(place) {}

    value_type operator*() const { return *operator->(); }
    value_type* operator->() const {
        if (loader_ == nullptr) detail::fail({"this iterator has no loader. Take one from begin()."});
        if (!batch_) batch_ = loader_->GetTensorBatch();
        return &*batch_;
    }

    TTensorBatchIterator& operator++() {
        batch_.reset();
        ++place_;
        return *this;
    }
    TTensorBatchIterator operator++(int) {
        TTensorBatchIterator before = *this;
        ++*this;
        return before;
    }

    bool operator==(const TTensorBatchIterator& other) const { return place_ == other.place_; }

private:
    TTensorDataLoader<Data_t, Architecture_t>* loader_ = nullptr;
    std::size_t place_ = 0;
    mutable std::optional<value_type> batch_; ///< The batch at this place, once it has been asked for.
};

} // namespace tensorloader::tmva
