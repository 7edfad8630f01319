// The data that a TTensorDataLoader is given, held so that it cannot dangle.
#pragma once

#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

namespace tensorloader::tmva::detail {

/// Whether T is a tuple of lvalue references only, as TensorInput and TMVAInput_t are.
template <class T> inline constexpr bool is_reference_tuple = false;
template <class... Parts> inline constexpr bool is_reference_tuple<std::tuple<Parts&...>> = true;

/// Whether the references in the tuple `Data` can refer to the lvalues `Given` themselves, and not to temporaries that
/// are converted from them.
template <class Data, class... Given> inline constexpr bool binds_directly = false;
template <class... Parts, class... Given>
requires(sizeof...(Parts) == sizeof...(Given)) inline constexpr bool binds_directly<std::tuple<Parts&...>, Given&...> =
    (std::is_convertible_v<Given*, Parts*> && ...);

/// Whether T is a tuple with an rvalue reference in it, as std::forward_as_tuple makes from a temporary.
template <class T> inline constexpr bool refers_to_temporary = false;
template <class... Parts>
inline constexpr bool refers_to_temporary<std::tuple<Parts...>> = (std::is_rvalue_reference_v<Parts> || ...);

/// The type of the loader's first parameter. Each constructor is an implicit conversion from one way to pass data, and
/// chooses between borrowing and owning it. There is none for a way that would leave a reference to a temporary.
template <class Data> struct KeptData {
    /// An lvalue that is not a tuple of references is borrowed: the pointer has no owner.
    KeptData(const Data& data) requires(!is_reference_tuple<Data>) : pointer(std::shared_ptr<void>(), &data) {}

    /// A temporary of such a type is moved in.
    KeptData(Data&& data) requires(!is_reference_tuple<Data> && !refers_to_temporary<Data>)
        : pointer(std::make_shared<const Data>(std::move(data))) {}

    /// A const temporary cannot be moved, and must not be borrowed.
    KeptData(const Data&& data) requires(!is_reference_tuple<Data>) = delete;

    /// A tuple of references is made from its parts in braces, as in `{inputs, outputs, weights}`.
    template <class... Given>
    KeptData(Given&&... parts) requires binds_directly<Data, Given...>
        : pointer(std::make_shared<const Data>(parts...)) {}

    /// A tuple of references is copied, so the tuple itself may be a temporary.
    template <class... Given>
    KeptData(const std::tuple<Given&...>& parts) requires binds_directly<Data, Given&...>
        : pointer(std::make_shared<const Data>(parts)) {}

    /// A tuple of references is made to refer to the elements of an lvalue tuple.
    template <class... Given>
    KeptData(std::tuple<Given...>& parts) requires binds_directly<Data, Given&...>
        : pointer(std::make_shared<const Data>(parts)) {}

    std::shared_ptr<const Data> pointer;
};

} // namespace tensorloader::tmva::detail
