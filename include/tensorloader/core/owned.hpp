// Sole ownership of an object that was made with `new`.
#pragma once

#include <utility>

namespace tensorloader::detail {

/// std::unique_ptr without its tuple, whose dozen instantiations were a tenth of the time that a program took to
/// compile.
template <class T> class Owned {
public:
    Owned(T* object = nullptr) : object_(object) {}
    Owned(Owned&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
    Owned& operator=(Owned other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }
    ~Owned() { delete object_; }

    explicit operator bool() const { return object_ != nullptr; }
    T& operator*() const { return *object_; }
    T* operator->() const { return object_; }

private:
    T* object_;
};

} // namespace tensorloader::detail
