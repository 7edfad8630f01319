// A shared run of scalars, in host or device memory.
#pragma once

#include <tensorloader/tmva/common.hpp>

#include <memory>

namespace tensorloader::tmva::detail {

/// How the host reaches an element in host memory. TCuda has its own.
struct HostAccess {
    template <Scalar T> T& operator()(T* address) const { return *address; }
};

/// A shallow handle: copies share the elements, and keep them alive.
template <Scalar T, class Access> class Buffer {
public:
    Buffer() = default;
    Buffer(T* data, std::size_t size, std::shared_ptr<void> owner, Access access = {})
        : data_(data), size_(size), owner_(std::move(owner)), access_(access) {}

    /// Zeros in host memory of its own.
    template <std::integral Size> explicit Buffer(Size size) requires std::same_as<Access, HostAccess> : size_(size) {
        if (size_ > max_bytes / sizeof(T)) fail({"a buffer of ", size, " elements is not from 0 to 64 GiB."});
        const auto values = std::make_shared<std::vector<T>>(size_);
        data_ = values->data(), owner_ = values;
    }

    // With no move operations, no handle is left pointing at memory that it does not keep alive.
    Buffer(const Buffer&) = default;
    Buffer& operator=(const Buffer&) = default;

    std::size_t GetSize() const { return size_; }
    std::size_t size() const { return size_; }
    T* data() const { return data_; }
    operator T*() const { return data_; }

    /// Checked. `data()` is the unchecked way in.
    template <std::integral Offset> auto operator[](Offset offset) const -> std::invoke_result_t<Access, T*> {
        if (static_cast<std::size_t>(offset) >= size_) fail_range(static_cast<Index>(offset), 1);
        return access_(data_ + offset);
    }

    Buffer GetSubBuffer(std::size_t offset, std::size_t size) const {
        if (offset > size_ || size > size_ - offset) fail_range(static_cast<Index>(offset), size);
        return {data_ + offset, size, owner_, access_};
    }

private:
    [[noreturn]] void fail_range(Index offset, std::size_t count) const {
        fail({count, count == 1 ? " element" : " elements", " at offset ", offset, " cannot lie in a buffer of ", size_,
              ". Check the offset against the batch layout."});
    }

    T* data_ = nullptr;
    std::size_t size_ = 0;
    std::shared_ptr<void> owner_;
    Access access_{};
};

} // namespace tensorloader::tmva::detail
