// A shared run of scalars, in host or device memory.
#pragma once

#include <tensorloader/tmva/common.hpp>

#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace tensorloader::tmva::detail {

/// How the host reaches an element in host memory. TCuda has its own.
struct HostAccess {
    template <Scalar T> T& operator()(T* address) const { return *address; }
};

/// A shallow handle: copies share the elements, and keep them alive. `Access` turns an element's address into something
/// that the host can read and assign.
template <Scalar T, class Access> class Buffer {
public:
    Buffer() = default;
    /// The elements stay valid for as long as `owner` lives.
    Buffer(T* data, std::size_t size, std::shared_ptr<void> owner, Access access = {})
        : data_(data), size_(size), owner_(std::move(owner)), access_(access) {}

    /// Allocates `size` zeros in host memory.
    template <std::integral Size> explicit Buffer(Size size) requires std::same_as<Access, HostAccess>
    try : size_(size) {
        if (size_ > max_bytes / sizeof(T)) fail({"a buffer of ", size, " elements is not from 0 to 64 GiB."});
        const auto values = std::make_shared<std::vector<T>>(size_);
        data_ = values->data();
        owner_ = values;
    } catch (...) {
        rethrow_as_error("a buffer");
    }

    // Moving a handle copies it. A real move would leave one that points at memory which it does not keep alive.
    Buffer(const Buffer&) = default;
    Buffer& operator=(const Buffer&) = default;

    std::size_t GetSize() const { return size_; }
    std::size_t size() const { return size_; }
    T* data() const { return data_; }
    operator T*() const { return data_; }

    /// Throws if the offset is out of range. Use `data()` for access without checks.
    template <std::integral Offset> auto operator[](Offset offset) const -> std::invoke_result_t<Access, T*> {
        if (static_cast<std::size_t>(offset) >= size_) fail_range(static_cast<Index>(offset), 1);
        return access_(data_ + offset);
    }

    /// A handle on some of the same elements, which keeps all of them alive.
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
